//! Registers a test once per kind of device.

pub use super::cpu::fibers::open as fibers;

/// The CPU as a device.
pub fn cpu() -> super::Device {
    super::cpu::open()
}

/// The best back end, which must be a GPU.
pub fn gpu() -> super::Device {
    let chosen = super::Chosen::open(None).unwrap();
    assert!(chosen.device.is_gpu(), "{chosen}");
    chosen.device
}

/// The same device, posing as one with lower limits.
pub fn limited(
    device: &super::Device,
    limit: impl FnOnce(&mut super::DeviceInfo),
) -> super::Device {
    let mut info = device.info().clone();
    limit(&mut info);
    super::Device::new(info, device.backend_now().fork().unwrap())
}

/// Runs each `fn(&Device)` on the CPU, on fibers with both warp sizes and, if asked, on the GPU.
#[macro_export]
macro_rules! on_every_device {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use $crate::testing;

            #[test]
            fn cpu() {
                super::$test(&testing::cpu());
            }

            #[test]
            fn fibers_32() {
                super::$test(&testing::fibers(32));
            }

            #[test]
            fn fibers_64() {
                super::$test(&testing::fibers(64));
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu() {
                super::$test(&testing::gpu());
            }
        }
    )+};
}

/// The same without fibers, for tests that are too long for them.
#[macro_export]
macro_rules! on_cpu_and_gpu {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn cpu() {
                super::$test(&$crate::testing::cpu());
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu() {
                super::$test(&$crate::testing::gpu());
            }
        }
    )+};
}

pub use {on_cpu_and_gpu, on_every_device};
