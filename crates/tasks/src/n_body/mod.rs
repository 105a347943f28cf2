//! Bodies under their own gravity, after Battaglia et al. (2016).

mod demo;

pub use demo::run_demo;

use glam::Vec2;
use graphnets_data::{DataError, Example, Target};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use rand::{Rng, RngExt};

use crate::particles::{self, Particle, advance, all_pairs, net_forces, random_direction};

const GRAVITY: f32 = 5e4;
const STAR_MASS: f32 = 100.0;
/// Within about this distance the force falls again, so that a close pass stays finite.
const SOFTENING: f32 = 5.0;
const TIME_STEP: f32 = 0.001;

/// Point masses in a plane, in kilograms, metres and seconds, with G = 50,000.
#[derive(Debug, Clone)]
pub struct Bodies(Vec<Particle>);

impl Bodies {
    /// Masses of 0.02 to 9 kg, 10 to 100 m from the origin. In half of the scenes one of them is a
    /// star of 100 kg at the origin, which the others circle. In the rest they start almost at rest.
    pub fn random(count: usize, generator: &mut impl Rng) -> Self {
        let has_star: bool = generator.random();
        let body = |number| {
            if has_star && number == 0 {
                return Particle { position: Vec2::ZERO, velocity: Vec2::ZERO, mass: STAR_MASS };
            }
            let (outwards, radius) =
                (random_direction(generator), generator.random_range(10.0..100f32));
            let turn = if generator.random() { 1.0 } else { -1.0 };
            let velocity = match has_star {
                true => turn * (GRAVITY * STAR_MASS / radius).sqrt() * outwards.perp(),
                false => [(); 2].map(|()| generator.random_range(-3.0..3.0)).into(),
            };
            Particle {
                position: radius * outwards,
                velocity,
                mass: generator.random_range(0.02..9.0),
            }
        };
        Self((0..count).map(body).collect())
    }

    /// Where the bodies are.
    pub fn positions(&self) -> Vec<[f32; 2]> {
        particles::positions(&self.0)
    }

    /// How much each body's velocity changes in the next step.
    pub fn kicks(&self) -> Vec<[f32; 2]> {
        let forces = net_forces(&self.0, all_pairs(self.0.len()), |a, b, way| {
            let square = way.length_squared() + SOFTENING * SOFTENING;
            GRAVITY * self.0[a].mass * self.0[b].mass / (square * square.sqrt()) * way
        });
        particles::kicks(&self.0, forces, TIME_STEP).into_iter().map(Into::into).collect()
    }

    /// Moves on by a millisecond, with these changes of velocity.
    pub fn step(&mut self, kicks: impl IntoIterator<Item = [f32; 2]>) {
        advance(&mut self.0, kicks.into_iter().map(Vec2::from), TIME_STEP);
    }

    /// A complete graph. Edges carry the way from receiver to sender and its length, in units of
    /// 20 m. Nodes carry their mass / 10 kg and their velocity / 500 m/s.
    pub fn graph(&self) -> Result<Graph, GraphError> {
        let node =
            |body: &Particle| [body.mass / 10.0, body.velocity.x / 500.0, body.velocity.y / 500.0];
        let topology = Topology::complete(self.0.len())?;
        let edges = topology.edges().map(|(sender, receiver)| {
            let way = (self.0[sender].position - self.0[receiver].position) / 20.0;
            [way.x, way.y, way.length()]
        });
        Graph::new(topology.clone())
            .with_rows(Level::Edges, edges)?
            .with_rows(Level::Nodes, self.0.iter().map(node))
    }

    /// The graph, with the [`kicks`](Self::kicks) as its target.
    pub fn example(&self) -> Result<Example, DataError> {
        Example::new(self.graph()?, Level::Nodes, Target::rows(self.kicks()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_light_planet_comes_round_in_keplers_time() {
        let (radius, star) =
            (80.0, Particle { position: Vec2::ZERO, velocity: Vec2::ZERO, mass: STAR_MASS });
        let speed = (GRAVITY * STAR_MASS / radius).sqrt();
        let mut bodies = Bodies(vec![
            star,
            Particle { position: radius * Vec2::X, velocity: speed * Vec2::Y, mass: 1e-3 },
        ]);
        let steps = (std::f32::consts::TAU * radius / speed / TIME_STEP) as usize;
        for step in 1..=steps {
            bodies.step(bodies.kicks());
            assert!((bodies.0[1].position.length() - radius).abs() < 2.0, "after {step} steps");
        }
        assert!(bodies.0[1].position.distance(radius * Vec2::X) < 8.0);
    }
}
