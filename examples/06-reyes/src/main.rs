//! A renderer after Reyes: split a surface into patches, dice those into cells smaller than a pixel,
//! and shade. New here: a pipeline whose stages differ in width, and phases, which order it.

mod graph;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::fs::File;

use graph::scene::{RADIUS, tube};
use graph::{Frame, Hit, Patch, Reyes, Shade, Split, hit, place};
use swingletree::Runtime;

fn render(runtime: &mut Runtime, side: usize) -> swingletree::Result<Vec<[u8; 3]>> {
    let frame =
        Frame { samples: runtime.buffer(4 * side * side)?, pixels: runtime.buffer(side * side)?, side };
    // The first patches are flat enough for their corners to tell their size.
    let patches = lattice(64, 4).map(|from| Patch { from, size: [1.0 / 64.0, 1.0 / 4.0] });
    let job = runtime.job::<Reyes>(frame).spawn::<Split>(patches);
    job.spawn_range::<Shade>((), 0..frame.pixels.len() as u64).run()?;

    check(&frame, &runtime.read(frame.samples)?);
    let pixels = runtime.read(frame.pixels)?;
    assert!(!pixels.contains(&[0; 3]), "a pixel is not shaded");
    Ok(pixels)
}

fn lattice(along: u32, around: u32) -> impl Iterator<Item = [f32; 2]> {
    (0..along)
        .flat_map(move |u| (0..around).map(move |v| [u as f32 / along as f32, v as f32 / around as f32]))
}

/// Every hit is where the surface is, and the surface hides whatever is inside the tube.
fn check(frame: &Frame, samples: &[Hit]) {
    for (sample, &hit) in samples.iter().enumerate().filter(|(_, hit)| **hit != 0) {
        let [x, y, _] = frame.project(tube(place(hit), RADIUS).0);
        let [column, row] =
            [sample % (2 * frame.side), sample / (2 * frame.side)].map(|line| line as f32 + 0.5);
        assert!((x - column).abs().max((y - row).abs()) < 2.5, "a stray hit at {column}, {row}");
    }
    for inside in lattice(4096, 64) {
        let [x, y, nearness] = frame.project(tube(inside, 0.6 * RADIUS).0);
        assert!(samples[frame.sample(x as usize, y as usize)] > hit(nearness, inside), "a hole at {x}, {y}");
    }
    println!("the surface has no holes and no stray samples");
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut runtime, side) = (Runtime::new()?, 800);
    let pixels = render(&mut runtime, side)?;
    println!("{} tasks in {:.1?} on {}", runtime.stats().tasks, runtime.stats().run, runtime.backend());

    let mut png = png::Encoder::new(File::create("reyes.png")?, side as u32, side as u32);
    png.set_color(png::ColorType::Rgb);
    png.write_header()?.write_image_data(pixels.as_flattened())?;
    println!("wrote reyes.png");
    Ok(())
}
