//! NVRTC, loaded from a given file and handed its headers in memory.

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use libloading::Library;

use crate::abi::Module;
use crate::sources::Sources;

type Program = *mut c_void;
type Text = *const c_char;
type Create =
    unsafe extern "C" fn(&mut Program, Text, Text, c_int, *const Text, *const Text) -> c_int;
type Compile = unsafe extern "C" fn(Program, c_int, *const Text) -> c_int;
type GetSize = unsafe extern "C" fn(Program, &mut usize) -> c_int;
type GetText = unsafe extern "C" fn(Program, *mut u8) -> c_int;

pub fn compile(
    library: &str,
    module: &Module,
    sources: &Sources,
) -> Result<String, Box<dyn Error>> {
    let c_strings = |texts: Vec<&String>| {
        texts
            .into_iter()
            .map(|text| CString::new(text.as_str()))
            .collect()
    };
    let pointers = |texts: &[CString]| texts.iter().map(|text| text.as_ptr()).collect::<Vec<_>>();
    let names: Result<Vec<_>, _> = c_strings(sources.0.keys().collect());
    let texts: Result<Vec<_>, _> = c_strings(sources.0.values().collect());
    let (names, texts) = (names?, texts?);
    let main = CString::new(format!("#include \"{}\"\n", module.source))?;
    // A module asks for Hopper only to use the instructions that no later GPU has.
    let exclusive = if module.architecture == 90 { "a" } else { "" };
    let options = [
        CString::new(format!(
            "--gpu-architecture=compute_{}{exclusive}",
            module.architecture
        ))?,
        c"--std=c++17".to_owned(),
    ];

    // SAFETY: the signatures are those of nvrtc.h, and every string outlives the calls.
    unsafe {
        let library = Library::new(library)?;
        let mut program = null_mut();
        let created = library.get::<Create>("nvrtcCreateProgram")?(
            &mut program,
            main.as_ptr(),
            c"module.cu".as_ptr(),
            names.len().try_into()?,
            pointers(&texts).as_ptr(),
            pointers(&names).as_ptr(),
        );
        if created != 0 {
            return Err(format!("NVRTC could not take {}: error {created}", module.source).into());
        }
        let fetch = |what: &str| -> Result<String, Box<dyn Error>> {
            let mut size = 0;
            library.get::<GetSize>(format!("nvrtcGet{what}Size").as_str())?(program, &mut size);
            let mut bytes = vec![0; size + 1];
            library.get::<GetText>(format!("nvrtcGet{what}").as_str())?(
                program,
                bytes.as_mut_ptr(),
            );
            Ok(CStr::from_bytes_until_nul(&bytes)?.to_str()?.to_owned())
        };
        let compile = library.get::<Compile>("nvrtcCompileProgram")?;
        let status = compile(
            program,
            options.len().try_into()?,
            pointers(&options).as_ptr(),
        );
        let log = fetch("ProgramLog")?;
        if status != 0 {
            return Err(log.into());
        }
        eprint!("{log}");
        fetch("PTX")
    }
}
