//! Reading a force law out of a network's messages, after Cranmer et al. (2020).

mod demo;
mod formula;
mod messages;

pub use demo::run_demo;
pub use formula::{Formula, Pair, Term};

use glam::Vec2;
use graphnets_data::{DataError, Example, Target};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::particles::{Particle, advance, all_pairs, kicks, net_forces, normal_vector};

/// It is added to each distance, so that a close pass stays finite.
const SOFTENING: f32 = 0.01;

/// How strongly two particles attract each other. r is their distance plus 0.01.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Law {
    /// 2 (r − 1)
    Spring,
    /// m₁ m₂ / r
    InverseDistance,
}

/// Particles in a plane that obey a [`Law`].
#[derive(Debug, Clone)]
pub struct System {
    law: Law,
    particles: Vec<Particle>,
}

impl System {
    /// Positions, velocities and the logarithms of the masses are standard normal.
    pub fn random(law: Law, count: usize, generator: &mut impl Rng) -> Self {
        let particle = |_| Particle {
            position: normal_vector(generator),
            velocity: normal_vector(generator),
            mass: generator.sample::<f32, _>(StandardNormal).exp(),
        };
        Self { law, particles: (0..count).map(particle).collect() }
    }

    /// Moves on by 0.01 under the spring law, and by 0.005 under the other.
    pub fn step(&mut self) {
        let time = if self.law == Law::Spring { 0.01 } else { 0.005 };
        let kicks = kicks(&self.particles, self.net_forces(), time);
        advance(&mut self.particles, kicks, time);
    }

    /// The force of one particle on another.
    pub fn force(&self, sender: usize, receiver: usize) -> [f32; 2] {
        let (way, Pair { distance, masses: [a, b] }) = self.pair(sender, receiver);
        let strength = match self.law {
            Law::Spring => 2.0 * (distance - 1.0),
            Law::InverseDistance => a * b / distance,
        };
        (strength as f32 * way).into()
    }

    /// A complete graph. Edges carry the direction from receiver to sender and ln r, and nodes the
    /// logarithm of their mass.
    pub fn graph(&self) -> Result<Graph, GraphError> {
        let topology = Topology::complete(self.particles.len())?;
        let edges = topology.edges().map(|(sender, receiver)| {
            let (way, Pair { distance, .. }) = self.pair(sender, receiver);
            [way.x, way.y, distance.ln() as f32]
        });
        let nodes = self.particles.iter().map(|particle| [particle.mass.ln()]);
        Graph::new(topology.clone()).with_rows(Level::Edges, edges)?.with_rows(Level::Nodes, nodes)
    }

    /// The graph, with each particle's mass times its acceleration as the target. It does not say
    /// what each of the others adds to that.
    pub fn example(&self) -> Result<Example, DataError> {
        Example::new(
            self.graph()?,
            Level::Nodes,
            Target::rows(self.net_forces().into_iter().map(<[f32; 2]>::from)),
        )
    }

    fn net_forces(&self) -> Vec<Vec2> {
        net_forces(&self.particles, all_pairs(self.particles.len()), |a, b, _| {
            self.force(b, a).into()
        })
    }

    /// The direction from receiver to sender, and what a formula may depend on.
    fn pair(&self, sender: usize, receiver: usize) -> (Vec2, Pair) {
        let [from, to] = [sender, receiver].map(|particle| self.particles[particle]);
        let way = from.position - to.position;
        let (distance, masses) =
            ((way.length() + SOFTENING).into(), [to.mass.into(), from.mass.into()]);
        (way.normalize_or_zero(), Pair { distance, masses })
    }
}
