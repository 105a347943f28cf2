//! A layout for each form, in which no names overlap.

use std::f64::consts::PI;

use graphnets_report::{Diagram, DiagramNode, Picture, ReportError};

use super::{Fit, Form};

/// Between the labels of two rows.
const GAP: f64 = 12.0;

impl Fit {
    /// The clusters with the names of their members.
    pub fn draw(&self, names: &[String]) -> Result<Picture, ReportError> {
        let (form, count) = (self.hypothesis.form, self.graph.clusters);
        let columns = self.columns.unwrap_or(1);
        let flat = columns == 1 || columns == count;
        let node = |group: &Vec<usize>| DiagramNode {
            label: Diagram::label(
                group.iter().map(|&entity| &*names[entity]),
                if flat { 50 } else { 1 },
            ),
            offset: Diagram::BESIDE,
            ..DiagramNode::default()
        };
        let mut layout =
            Layout { fit: self, nodes: self.graph.groups().iter().map(node).collect() };
        let (paths, legend) = match form {
            Form::Tree => (
                layout.branches(true),
                "Widths show the lengths of the links. The tree has no root.",
            ),
            Form::Hierarchy => (
                layout.branches(false),
                "Each dot is a cluster, linked to those indented under it.",
            ),
            Form::Ring | Form::Cylinder if flat && self.graph.links.len() >= count => {
                (layout.circle(), "Each dot is a cluster.")
            }
            Form::Cylinder if !flat && columns > 2 => (
                layout.rows(columns),
                "Each row is a ring: its two ends meet. Hollow dots are empty.",
            ),
            _ if !flat => (layout.rows(columns), "Each dot is a cluster. Hollow ones are empty."),
            Form::Order if self.hypothesis.self_links.is_some() => {
                (layout.rows(1), "Each cluster acts on all below it.")
            }
            Form::Connected => (layout.rows(1), "Each dot is a cluster, linked to every other."),
            _ => (layout.rows(1), "Each dot is a cluster."),
        };
        let links = paths.into_iter().map(|path| (path, self.hypothesis.directed)).collect();
        let title = format!("{}, score {:.1}", self.hypothesis, self.score);
        Diagram { title, legend: legend.into(), nodes: layout.nodes, links }.draw()
    }
}

type Paths = Vec<Vec<[f64; 2]>>;

struct Layout<'a> {
    fit: &'a Fit,
    nodes: Vec<DiagramNode>,
}

fn height(node: &DiagramNode) -> f64 {
    Diagram::LINE * node.label.len().max(1) as f64 + GAP
}

impl Layout<'_> {
    fn ends(&self) -> impl Iterator<Item = [[f64; 2]; 2]> {
        self.fit.graph.links.iter().map(|link| link.0.map(|end| self.nodes[end].place))
    }

    fn rows(&mut self, columns: usize) -> Paths {
        let mut y = 0.0;
        let widest = |column| {
            self.nodes
                .iter()
                .skip(column)
                .step_by(columns)
                .map(|x| Diagram::width_of(&x.label))
                .fold(30.0, f64::max)
        };
        let lefts: Vec<_> = (0..columns)
            .scan(0.0, |x, column| Some(std::mem::replace(x, *x + widest(column) + 20.0)))
            .collect();
        for row in self.nodes.chunks_mut(columns) {
            for (node, &x) in row.iter_mut().zip(&lefts) {
                node.place = [x, y];
                // Below the link that leaves to the right.
                node.offset = if columns > 1 { [7.0, 15.0] } else { node.offset };
            }
            y += row.iter().map(height).fold(0.0, f64::max) + if columns > 1 { 16.0 } else { 6.0 };
        }
        let path = |[from, to]: [[f64; 2]; 2]| match columns > 2 && to[0] < from[0] {
            true => vec![vec![from, [from[0] + 30.0, from[1]]], vec![[to[0] - 30.0, to[1]], to]],
            false => vec![vec![from, to]],
        };
        self.ends().flat_map(path).collect()
    }

    /// Down the right side and up the left.
    fn circle(&mut self) -> Paths {
        let half = self.nodes.len().div_ceil(2);
        let (right, left) = self.nodes.split_at_mut(half);
        let room = |node: &DiagramNode| height(node) + 14.0;
        let tall = [&right, &left]
            .map(|side| side.iter().map(room).sum::<f64>())
            .into_iter()
            .fold(260.0, f64::max);
        for (side, sign) in [(right, 1.0), (left, -1.0)] {
            let (stretch, mut done) = (tall / side.iter().map(room).sum::<f64>(), 0.0);
            for node in side {
                let middle = done + stretch * room(node) / 2.0;
                let x = sign * (0.42 * tall).min(260.0) * (PI * middle / tall).sin().sqrt();
                node.place = [x, sign * (middle - tall / 2.0)];
                node.offset = [sign * 14.0, -Diagram::LINE * (node.label.len() as f64 - 1.0) / 2.0];
                done += stretch * room(node);
            }
        }
        self.ends().map(Vec::from).collect()
    }

    /// An outline from the root, or from the middle. In a tree, forks have no rows of their own.
    fn branches(&mut self, to_scale: bool) -> Paths {
        let (links, count) = (&self.fit.graph.links, self.nodes.len());
        let mut ways = vec![Vec::new(); count];
        for &([a, b], length) in links {
            ways[a].push((b, length));
            ways[b].push((a, length));
        }
        // Each node with its parent and its depth, parents first.
        let walk = |root: usize| {
            let (mut stack, mut order) = (vec![(root, root, 0.0)], Vec::new());
            while let Some((node, parent, depth)) = stack.pop() {
                order.push((node, parent, depth));
                let children = ways[node].iter().filter(|way| way.0 != parent);
                stack.extend(
                    children
                        .map(|&(child, x)| (child, node, depth + if to_scale { x } else { 1.0 })),
                );
            }
            order
        };
        let reach = |root: usize| walk(root).iter().map(|x| x.2).fold(1e-9, f64::max);
        let may_lead = |&node: &usize| match self.fit.hypothesis.directed {
            true => links.iter().all(|link| link.0[1] != node),
            false => !to_scale || count < 3 || ways[node].len() > 1,
        };
        let distance = |root: usize| walk(root).iter().map(|x| x.2).sum::<f64>();
        let root = (0..count)
            .filter(may_lead)
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(0);
        let (order, unit, mut y) =
            (walk(root), if to_scale { 420.0 / reach(root) } else { 30.0 }, 0.0);
        for &(node, _, depth) in &order {
            self.nodes[node].place = [unit * depth, y];
            y += if self.nodes[node].label.is_empty() {
                0.0
            } else {
                height(&self.nodes[node]) - 4.0
            };
        }
        for &(fork, parent, _) in order.iter().rev() {
            if self.nodes[fork].label.is_empty() {
                let children = ways[fork].iter().filter(|way| way.0 != parent);
                self.nodes[fork].place[1] =
                    crate::moments::mean(children.map(|x| self.nodes[x.0].place[1]));
            }
        }
        let elbow = |&(node, parent, _): &(usize, usize, f64)| {
            let [from, to] = [parent, node].map(|end| self.nodes[end].place);
            let mut path = vec![from, [from[0], to[1]], to];
            path.dedup();
            path
        };
        order[1..].iter().map(elbow).collect()
    }
}
