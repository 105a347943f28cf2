//! A chain of masses and springs under gravity, as in the demo of DeepMind's graph_nets.

mod demo;

pub use demo::run_demo;

use glam::Vec2;
use graphnets_data::{DataError, Example, Target};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use rand::{Rng, RngExt};

use crate::particles::{self, Particle, advance, net_forces};

const TIME_STEP: f32 = 0.1;
const STIFFNESS: f32 = 50.0;
const GRAVITY: f32 = 10.0;

/// Unit masses in a row, with a spring from each to the next. The two ends are fixed.
#[derive(Debug, Clone)]
pub struct Chain {
    masses: Vec<Particle>,
    springs: Vec<Spring>,
    gravity: f32,
}

#[derive(Debug, Clone, Copy)]
struct Spring {
    stiffness: f32,
    rest_length: f32,
}

impl Chain {
    /// A level chain at rest, whose springs are slack. Each mass is up to 0.04 off its place, the
    /// stiffnesses are 50 ± 5, and gravity is 10 ± 1.
    ///
    /// # Panics
    /// If there are fewer than 2 masses.
    pub fn random(masses: usize, spacing: f32, generator: &mut impl Rng) -> Self {
        assert!(masses >= 2, "a chain needs 2 masses or more");
        let mut near = |value: f32, most: f32| value + generator.random_range(-most..most);
        let mass = |place| {
            let position = Vec2::new(near(place as f32 * spacing, 0.04), near(0.0, 0.04));
            Particle { position, velocity: Vec2::ZERO, mass: 1.0 }
        };
        let masses: Vec<_> = (0..masses).map(mass).collect();
        let spring = |ends: &[Particle]| Spring {
            stiffness: near(STIFFNESS, 5.0),
            rest_length: ends[0].position.distance(ends[1].position),
        };
        Self {
            springs: masses.windows(2).map(spring).collect(),
            masses,
            gravity: near(GRAVITY, 1.0),
        }
    }

    /// Where the masses are.
    pub fn positions(&self) -> Vec<[f32; 2]> {
        particles::positions(&self.masses)
    }

    /// How much each mass's velocity changes in the next step, by Hooke's law and gravity.
    pub fn kicks(&self) -> Vec<[f32; 2]> {
        let pairs = (0..self.springs.len()).map(|left| (left, left + 1));
        let forces = net_forces(&self.masses, pairs, |left, _, way| {
            let Spring { stiffness, rest_length } = self.springs[left];
            stiffness * (way - rest_length * way.normalize_or_zero())
        });
        forces.iter().map(|force| (TIME_STEP * (force - self.gravity * Vec2::Y)).into()).collect()
    }

    /// Moves on by 0.1, with these changes of velocity. The ends stay where they are.
    pub fn step(&mut self, kicks: impl IntoIterator<Item = [f32; 2]>) {
        let last = self.springs.len();
        advance(&mut self.masses[1..last], kicks.into_iter().skip(1).map(Vec2::from), TIME_STEP);
    }

    /// Nodes carry their velocity, and whether they are fixed. Each free mass receives an edge from
    /// each side, with the way to that neighbour, its length, the rest length and the stiffness / 50.
    /// The global is gravity / 10.
    pub fn graph(&self) -> Result<Graph, GraphError> {
        let count = self.masses.len();
        let topology =
            Topology::new(count, (1..count - 1).flat_map(|to| [(to - 1, to), (to + 1, to)]))?;
        let edges = topology.edges().map(|(from, to)| {
            let (way, spring) =
                (self.masses[from].position - self.masses[to].position, self.springs[from.min(to)]);
            [way.x, way.y, way.length(), spring.rest_length, spring.stiffness / STIFFNESS]
        });
        let nodes = self.masses.iter().zip(self.free());
        let nodes = nodes.map(|(mass, free)| [mass.velocity.x, mass.velocity.y, f32::from(!free)]);
        Graph::new(topology.clone())
            .with_rows(Level::Edges, edges)?
            .with_rows(Level::Nodes, nodes)?
            .with_rows(Level::Globals, [[self.gravity / GRAVITY]])
    }

    /// The graph, with the [`kicks`](Self::kicks) of the free masses as its target.
    pub fn example(&self) -> Result<Example, DataError> {
        Example::new(self.graph()?, Level::Nodes, Target::rows(self.kicks()).with_mask(self.free()))
    }

    fn free(&self) -> impl Iterator<Item = bool> {
        (0..self.masses.len()).map(|mass| mass > 0 && mass < self.springs.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_as_worked_out_by_hand() {
        let mass = |x, y| Particle { position: Vec2::new(x, y), velocity: Vec2::ZERO, mass: 1.0 };
        let springs = vec![Spring { stiffness: 50.0, rest_length: 0.9 }; 2];
        let mut chain = Chain {
            masses: vec![mass(0.0, 0.0), mass(0.8, -0.6), mass(1.6, 0.0)],
            springs,
            gravity: 10.0,
        };
        // Each spring pulls with 5, of which 3 is upwards.
        chain.step(chain.kicks());
        let [left, middle, right] = chain.positions()[..] else { panic!() };
        assert_eq!([left, right], [[0.0, 0.0], [1.6, 0.0]]);
        assert!(Vec2::from(middle).abs_diff_eq(Vec2::new(0.8, -0.64), 1e-6), "{middle:?}");
    }
}
