//! Finding out from trajectories which particles are joined by springs, after Kipf et al. (2018).

mod demo;
mod network;

pub use demo::run_demo;
pub use network::RelationalInference;

use glam::Vec2;
use graphnets_data::{DataError, Example, Target};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use rand::{Rng, RngExt};

use crate::particles::{
    Particle, advance, all_pairs, kicks, net_forces, normal_vector, random_direction,
};

const FRAMES: usize = 49;
const STIFFNESS: f32 = 0.1;
const WALL: f32 = 5.0;
const TIME_STEP: f32 = 0.01;
const STEPS_A_FRAME: usize = 10;
/// The change of velocity between two frames that a spring of length 1 brings about.
const KICK: f32 = STIFFNESS * TIME_STEP * STEPS_A_FRAME as f32;

/// 49 frames, 0.1 apart, of unit masses in a box. Springs of no rest length join some of them.
#[derive(Debug, Clone)]
pub struct Trajectories {
    frames: Vec<Vec<Particle>>,
    links: Vec<(usize, usize)>,
}

impl Trajectories {
    /// Links each pair with a chance of a half. The particles start about 0.5 from the centre, at a
    /// speed of 0.5.
    pub fn random(count: usize, generator: &mut impl Rng) -> Self {
        let links: Vec<_> = all_pairs(count).filter(|_| generator.random()).collect();
        let particle = |_| {
            let (position, velocity) =
                (0.5 * normal_vector(generator), 0.5 * random_direction(generator));
            Particle { position, velocity, mass: 1.0 }
        };
        let mut now: Vec<_> = (0..count).map(particle).collect();
        let frame = |_| {
            for _ in 0..STEPS_A_FRAME {
                let forces = net_forces(&now, links.iter().copied(), |_, _, way| STIFFNESS * way);
                let kicks = kicks(&now, forces, TIME_STEP);
                advance(&mut now, kicks, TIME_STEP);
                now.iter_mut().for_each(bounce);
            }
            now.clone()
        };
        Self { frames: (0..FRAMES).map(frame).collect(), links }
    }

    /// Whether a spring joins the two.
    pub fn are_linked(&self, a: usize, b: usize) -> bool {
        self.links.contains(&(a.min(b), a.max(b)))
    }

    /// Where a particle is in each frame.
    pub fn path(&self, particle: usize) -> Vec<[f32; 2]> {
        self.frames.iter().map(|frame| frame[particle].position.into()).collect()
    }

    /// A complete graph, whose nodes carry (x, y, vx, vy) for one frame after another.
    pub fn graph(&self) -> Result<Graph, GraphError> {
        let count = self.frames[0].len();
        let node = |particle: usize| -> [f32; 4 * FRAMES] {
            std::array::from_fn(|column| {
                let Particle { position, velocity, .. } = self.frames[column / 4][particle];
                [position.x, position.y, velocity.x, velocity.y][column % 4]
            })
        };
        Graph::new(Topology::complete(count)?).with_rows(Level::Nodes, (0..count).map(node))
    }

    /// For learning without labels: each node's target is the change of its velocity from each frame
    /// to the next, times 100.
    pub fn example(&self) -> Result<Example, DataError> {
        let changes = |particle: usize| {
            let change = move |two: &[Vec<Particle>]| {
                (two[1][particle].velocity - two[0][particle].velocity) / KICK
            };
            self.frames.windows(2).map(change).flat_map(<[f32; 2]>::from)
        };
        let target = Target::values((0..self.frames[0].len()).flat_map(changes), 2 * (FRAMES - 1));
        Example::new(self.graph()?, Level::Nodes, target)
    }

    /// For testing: class 1 is for the edges that have a spring.
    pub fn labelled_example(&self) -> Result<Example, DataError> {
        let graph = self.graph()?;
        let links =
            Target::classes(graph.topology().edges().map(|(a, b)| self.are_linked(a, b).into()), 2);
        Example::new(graph, Level::Edges, links)
    }
}

fn bounce(Particle { position, velocity, .. }: &mut Particle) {
    let inside = position.clamp(Vec2::splat(-WALL), Vec2::splat(WALL));
    *velocity = Vec2::select(inside.cmpeq(*position), *velocity, -*velocity);
    *position = 2.0 * inside - *position;
}

#[cfg(test)]
mod tests {
    use graphnets_data::Generator;
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn training_examples_show_the_springs_but_name_none() {
        let scene = Trajectories::random(5, &mut Generator::seed_from_u64(0));
        let example = scene.example().unwrap();
        assert!(example.targets().edges.is_none() && example.graph().edges().is_err());
        let [now, next] = [&scene.frames[0], &scene.frames[1]];
        for a in 0..5 {
            let ways = (0..5)
                .filter(|&b| scene.are_linked(a, b))
                .map(|b| now[b].position - now[a].position);
            assert!(((next[a].velocity - now[a].velocity) / KICK).abs_diff_eq(ways.sum(), 0.2));
        }
    }
}
