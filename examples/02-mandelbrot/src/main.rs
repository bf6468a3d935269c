//! The Mandelbrot set, by Mariani and Silver's method: a square whose whole border escapes at once
//! is filled without a look inside. New here: tasks of many threads, and the scratch that they share.

mod graph;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::fs::File;

use graph::{LARGEST, Mandelbrot, PATIENCE, Square, Trace, View};
use swingletree::Runtime;

/// Each pixel's dwell. The sides are multiples of `LARGEST`.
fn draw(runtime: &mut Runtime, width: u32, height: u32) -> swingletree::Result<Vec<u32>> {
    let view = View { dwells: runtime.buffer((width * height) as usize)?, width, height };
    let pixels = (0..height).flat_map(|y| (0..width).map(move |x| [x, y]));
    let corners = pixels.clone().filter(|[x, y]| x % LARGEST == 0 && y % LARGEST == 0);
    runtime
        .job::<Mandelbrot>(view)
        .spawn::<Trace>(corners.map(|[x, y]| Square { x, y, side: LARGEST }))
        .run()?;
    let dwells = runtime.read(view.dwells)?;

    // The method misses only what is thin enough to slip between two pixels of a border.
    let missed = pixels.zip(&dwells).filter(|(pixel, dwell)| view.dwell(*pixel) != **dwell).count();
    println!("{missed} of {} pixels differ from a look at every one", dwells.len());
    assert!(missed <= dwells.len() / 10_000);
    Ok(dwells)
}

/// Night blue far from the set, through white to amber at its edge.
fn colour(dwell: u32) -> [u8; 3] {
    const STOPS: [[f32; 3]; 5] =
        [[4., 8., 36.], [24., 84., 168.], [232., 246., 255.], [255., 168., 24.], [72., 16., 8.]];
    if dwell == PATIENCE {
        return [0; 3];
    }
    let place = 4.0 * (dwell.max(3) as f32 / 3.0).log(PATIENCE as f32 / 3.0);
    let (from, to) = (STOPS[place as usize], STOPS[place as usize + 1]);
    std::array::from_fn(|channel| (from[channel] + (to[channel] - from[channel]) * place.fract()) as u8)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut runtime, width, height) = (Runtime::new()?, 1536, 1024);
    let colours: Vec<u8> = draw(&mut runtime, width, height)?.into_iter().flat_map(colour).collect();
    println!("{} tasks in {:.1?} on {}", runtime.stats().tasks, runtime.stats().run, runtime.backend());

    let mut png = png::Encoder::new(File::create("mandelbrot.png")?, width, height);
    png.set_color(png::ColorType::Rgb);
    png.write_header()?.write_image_data(&colours)?;
    println!("wrote mandelbrot.png");
    Ok(())
}
