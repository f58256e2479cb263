//! Blurring a picture off the window's thread, and painting any part of the result.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use swarmfloor_compute::{Buffer, Device, Output, Pitched, TraceRange};
use swarmfloor_kernels::abi::lab_preview::PreviewPaint;
use swarmfloor_map::Floor;

use super::blur::{Blur, Filter, Variant};
use super::grey_image::GreyImage;

/// Equal where it is the same allocation.
#[derive(Clone)]
pub enum Subject {
    /// A picture.
    Image(Arc<GreyImage>),
    /// A floor, painted in greys.
    Floor(Arc<Floor>),
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Image(a), Self::Image(b)) => Arc::ptr_eq(a, b),
            (Self::Floor(a), Self::Floor(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// A blur to make.
#[derive(Clone, PartialEq)]
pub struct Request {
    /// What to blur.
    pub subject: Subject,
    /// With which rung.
    pub variant: Variant,
    /// How much.
    pub filter: Filter,
    /// Compare it with the exact blur too.
    pub with_errors: bool,
}

/// A finished image on the device, which any stream may read.
#[derive(Clone)]
pub struct Image(pub(super) Arc<Pitched<f32>>);

impl Image {
    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.0.width(), self.0.height()]
    }
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The answer to a `Request`.
pub struct Blurred {
    /// As it was asked for.
    pub variant: Variant,
    /// As it was asked for.
    pub filter: Filter,
    /// Before the blur.
    pub source: Image,
    /// After it.
    pub result: Image,
    /// The kernels' time.
    pub ms: f32,
    /// Each pixel's distance from the reference, and the largest.
    pub errors: Option<(Image, f32)>,
}

/// Works on the newest request, and skips those that it has overtaken.
pub struct Previewer {
    requests: Option<Sender<Request>>,
    /// Each with the number of requests that it answers.
    results: Receiver<(usize, Result<Blurred>)>,
    unanswered: usize,
    /// Only a thread that may be inside a driver call is waited for.
    thread: Option<JoinHandle<()>>,
}

impl Previewer {
    /// Starts its thread, on a stream of its own.
    pub fn start(device: &Device) -> Result<Self> {
        let ((requests, requested), (finished, results)) = (
            crossbeam_channel::unbounded(),
            crossbeam_channel::unbounded(),
        );
        let mut worker = Worker {
            device: device.fork_named("blur preview")?,
            source: None,
            lent: Vec::new(),
        };
        let pool = super::own_threads("preview")?;
        let thread = thread::spawn(move || {
            pool.install(|| {
                while let Ok(first) = requested.recv() {
                    let mut waiting: Vec<Request> = requested.try_iter().collect();
                    let count = waiting.len() + 1;
                    let _ = finished.send((count, worker.blur(waiting.pop().unwrap_or(first))));
                }
            })
        });
        Ok(Self {
            requests: Some(requests),
            results,
            unanswered: 0,
            thread: device.is_gpu().then_some(thread),
        })
    }

    /// Does not wait.
    pub fn request(&mut self, request: Request) {
        let sent = self
            .requests
            .as_ref()
            .is_some_and(|requests| requests.send(request).is_ok());
        self.unanswered += usize::from(sent);
    }

    /// Whether a request is unanswered.
    pub fn is_busy(&self) -> bool {
        self.unanswered > 0
    }

    /// Waits for the answer to the newest request, unless it has been given.
    pub fn wait(&mut self) -> Option<Result<Blurred>> {
        let mut newest = None;
        while self.is_busy() {
            let (count, result) = self.results.recv().ok()?;
            self.unanswered -= count;
            newest = Some(result);
        }
        newest
    }

    /// The newest result since the last call.
    pub fn poll(&mut self) -> Option<Result<Blurred>> {
        let arrived = self
            .results
            .try_iter()
            .inspect(|(count, _)| self.unanswered -= count);
        arrived.last().map(|(_, result)| result)
    }
}

impl Drop for Previewer {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    device: Device,
    source: Option<(Subject, Arc<GreyImage>, Image)>,
    /// Freeing memory waits for the stream, so every image is let go of here last.
    lent: Vec<Image>,
}

impl Worker {
    fn blur(
        &mut self,
        Request {
            subject,
            variant,
            filter,
            with_errors,
        }: Request,
    ) -> Result<Blurred> {
        let _range = TraceRange::new("blur preview");
        let known = self.source.take().filter(|(known, ..)| *known == subject);
        self.lent.retain(|image| Arc::strong_count(&image.0) > 1);
        let source = known.map_or_else(|| self.load(subject), Ok)?;
        let (_, picture, source) = self.source.insert(source).clone();

        let blur = Blur::new(variant, filter, source.0.clone())?;
        if self.device.is_gpu() {
            // The first launch may load the kernels, and finds the caches cold.
            blur.run()?;
        }
        let start = self.device.mark()?;
        blur.run()?;
        let ms = self.device.mark()?.milliseconds_since(&start)?;
        let result = self.lend(blur.result()?.clone());
        let mut errors = None;
        if with_errors {
            let differences = picture.errors(filter, result.0.to_vec()?);
            errors = Some((
                self.lend(Arc::new(differences.upload(&self.device)?)),
                differences.brightest(),
            ));
        }
        self.device.synchronize()?;
        Ok(Blurred {
            variant,
            filter,
            source,
            result,
            ms,
            errors,
        })
    }

    fn load(&mut self, subject: Subject) -> Result<(Subject, Arc<GreyImage>, Image)> {
        let picture = match &subject {
            Subject::Image(picture) => picture.clone(),
            Subject::Floor(floor) => Arc::new(GreyImage::of_floor(floor)),
        };
        let image = self.lend(Arc::new(picture.upload(&self.device)?));
        Ok((subject, picture, image))
    }

    fn lend(&mut self, image: Arc<Pitched<f32>>) -> Image {
        self.lent.push(Image(image.clone()));
        Image(image)
    }
}

/// A view of an image. Only its pixels on the screen are painted, so the image can have any size.
#[derive(Clone, PartialEq)]
pub struct Pane {
    /// What it shows.
    pub image: Image,
    /// In screen pixels.
    pub size: [u32; 2],
    /// The place in the image of the pane's top left corner.
    pub corner: [f32; 2],
    /// Image pixels per screen pixel.
    pub step: f32,
    /// The value at the top of a heat scale; with None the image is grey, from 0 to 1.
    pub heat: Option<f32>,
}

impl Pane {
    /// Queues the kernel that writes its RGBA pixels, from the top row down.
    pub fn paint(&self, palette: &Buffer<u32>, screen: Output<'_, u32>) -> Result<()> {
        let (device, image) = (palette.device(), &self.image.0);
        assert!(
            palette.len() == 256 && device.info().backend == image.buffer().device().info().backend
        );
        let screen = screen.holding(device, self.size[0] as usize * self.size[1] as usize);
        let max_samples = if device.is_gpu() { 8 } else { 2 };
        // SAFETY: the screen and the palette were checked, and samples are clamped to the image.
        unsafe {
            device.launch(
                self.size[0] * self.size[1],
                PreviewPaint {
                    image: image.buffer().input(),
                    plane: image.plane(),
                    palette: palette.input(),
                    high: self.heat.unwrap_or(1.0),
                    corner: self.corner,
                    step: self.step,
                    samples: (self.step.ceil() as u32).clamp(1, max_samples),
                    screen,
                    screen_size: self.size,
                },
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use swarmfloor_compute::testing::on_cpu_and_gpu;

    use super::*;

    /// Wider than any GL texture, dark on the left and light on the right.
    fn strip() -> Subject {
        let (width, height) = (40_000, 3);
        let pixels = (0..width * height)
            .map(|at| f32::from(at % width >= width / 2))
            .collect();
        Subject::Image(Arc::new(GreyImage {
            width,
            height,
            pixels,
        }))
    }

    fn the_newest_request_is_answered_and_compared_with_the_reference(device: &Device) {
        let (mut previewer, subject) = (Previewer::start(device).unwrap(), strip());
        let mut largest_error = |variant| {
            for radius in [16, 9, 1] {
                let filter = Filter { radius, sigma: 1.3 };
                previewer.request(Request {
                    subject: subject.clone(),
                    variant,
                    filter,
                    with_errors: true,
                });
            }
            let blurred = previewer.wait().unwrap().unwrap();
            assert_eq!((blurred.variant, blurred.filter.radius), (variant, 1));
            blurred.errors.unwrap().1
        };
        assert!(largest_error(Variant::Separable) < 2e-7);
        assert!((1e-6..5e-4).contains(&largest_error(Variant::Half)));
    }

    fn a_pane_shows_any_part_of_an_image_at_any_zoom(device: &Device) {
        let mut previewer = Previewer::start(device).unwrap();
        let filter = Filter {
            radius: 1,
            sigma: 1e9,
        };
        previewer.request(Request {
            subject: strip(),
            variant: Variant::Naive,
            filter,
            with_errors: false,
        });
        let image = previewer.wait().unwrap().unwrap().result;
        let palette = device
            .upload(&Vec::from_iter(1000..1256), "colours")
            .unwrap();
        let paint = |corner, step| {
            let screen = device.zeros(6, "a screen").unwrap();
            Pane {
                image: image.clone(),
                size: [6, 1],
                corner,
                step,
                heat: None,
            }
            .paint(&palette, screen.lend())
            .unwrap();
            screen.to_vec().unwrap()
        };
        assert_eq!(
            paint([19_998.5, 0.0], 0.5),
            [1000, 1085, 1085, 1170, 1170, 1255]
        );
        assert_eq!(paint([39_994.0, 0.0], 2.0), [1255, 1255, 1255, 0, 0, 0]);
    }

    on_cpu_and_gpu!(
        the_newest_request_is_answered_and_compared_with_the_reference,
        a_pane_shows_any_part_of_an_image_at_any_zoom
    );
}
