//! Point masses in a plane, which pull on each other along the lines between them.

use glam::Vec2;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Particle {
    pub position: Vec2,
    pub velocity: Vec2,
    pub mass: f32,
}

pub(crate) fn normal_vector(generator: &mut impl Rng) -> Vec2 {
    Vec2::new(generator.sample(StandardNormal), generator.sample(StandardNormal))
}

pub(crate) fn random_direction(generator: &mut impl Rng) -> Vec2 {
    Vec2::from_angle(generator.random_range(0.0..std::f32::consts::TAU))
}

/// Each pair once, with the lower number first.
pub(crate) fn all_pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|b| (0..b).map(move |a| (a, b)))
}

/// The net force on each particle. `pull` gives the force on the first of a pair, from the pair and
/// the way from the first to the second.
pub(crate) fn net_forces(
    particles: &[Particle],
    pairs: impl Iterator<Item = (usize, usize)>,
    pull: impl Fn(usize, usize, Vec2) -> Vec2,
) -> Vec<Vec2> {
    let mut forces = vec![Vec2::ZERO; particles.len()];
    for (a, b) in pairs {
        let force = pull(a, b, particles[b].position - particles[a].position);
        forces[a] += force;
        forces[b] -= force;
    }
    forces
}

/// A step of the semi-implicit Euler method: first the velocities, and then the positions.
pub(crate) fn advance(
    particles: &mut [Particle],
    kicks: impl IntoIterator<Item = Vec2>,
    time: f32,
) {
    for (particle, kick) in particles.iter_mut().zip(kicks) {
        particle.velocity += kick;
        particle.position += time * particle.velocity;
    }
}

/// The changes of velocity that the forces bring about in this time.
pub(crate) fn kicks(particles: &[Particle], mut forces: Vec<Vec2>, time: f32) -> Vec<Vec2> {
    forces.iter_mut().zip(particles).for_each(|(force, particle)| *force *= time / particle.mass);
    forces
}

pub(crate) fn positions(particles: &[Particle]) -> Vec<[f32; 2]> {
    particles.iter().map(|particle| particle.position.into()).collect()
}
