//! Graphs made by a rule, or from another graph.

use graphnets_ops::{Index, gather, stack_rows};

use crate::batch::zero_rows;
use crate::topology::check_size;
use crate::{Graph, GraphError, Topology};

impl Topology {
    /// An edge from each node to each other node, ordered by receiver and then by sender.
    pub fn complete(node_count: usize) -> Result<Self, GraphError> {
        check_size(node_count.saturating_mul(node_count.saturating_sub(1)))?;
        let into = |receiver| (0..node_count).map(move |sender| (sender, receiver));
        Self::new(node_count, (0..node_count).flat_map(into).filter(|(from, to)| from != to))
    }

    /// Appends a loop for each node that has none, in the order of the nodes.
    pub fn with_self_loops(&self) -> Result<Self, GraphError> {
        let add_loops = || {
            let mut looped = vec![false; self.node_count()];
            self.edges().filter(|(from, to)| from == to).for_each(|(node, _)| looped[node] = true);
            let missing: Vec<_> =
                (0..looped.len() as u32).filter(|&n| !looped[n as usize]).collect();
            (!missing.is_empty()).then(|| self.append(&missing, &missing)).transpose()
        };
        Ok(self.0.looped.get_or_init(add_loops).clone()?.unwrap_or_else(|| self.clone()))
    }

    fn append(&self, senders: &[u32], receivers: &[u32]) -> Result<Self, GraphError> {
        let senders = [self.senders().ids(), senders].concat();
        let receivers = [self.receivers().ids(), receivers].concat();
        Self::from_ids(self.node_graphs().clone(), senders, receivers)
    }
}

impl Graph {
    /// Appends a loop for each node that has none. The new edges' attributes are 0.
    pub fn with_self_loops(&self) -> Result<Self, GraphError> {
        let topology = self.topology.with_self_loops()?;
        let added = topology.edge_count() - self.topology.edge_count();
        let mut attributes = self.attributes.clone();
        attributes.edges =
            attributes.edges.map(|old| stack_rows(vec![old.clone(), zero_rows(added, &old)]));
        Ok(Self { topology, attributes })
    }

    /// Appends the reverse of each edge, with the same attributes, which makes the graph
    /// undirected. A loop is its own reverse, and stays single.
    pub fn with_reverse_edges(&self) -> Result<Self, GraphError> {
        let old = &self.topology;
        let reversed = old.edges().enumerate().filter(|(_, (from, to))| from != to);
        let (copies, (senders, receivers)): (Vec<_>, (Vec<_>, Vec<_>)) =
            reversed.map(|(edge, (from, to))| (edge, (to as u32, from as u32))).unzip();
        let sources: Vec<_> = (0..old.edge_count()).chain(copies).collect();
        self.with_edges_from(old.append(&senders, &receivers)?, &sources)
    }

    /// Turns every edge round.
    pub fn reversed(&self) -> Self {
        let old = &self.topology;
        let [senders, receivers] = [old.receivers(), old.senders()].map(|end| end.ids().to_vec());
        let topology = Topology::from_ids(old.node_graphs().clone(), senders, receivers);
        Self { topology: topology.expect("the same ends are valid"), ..self.clone() }
    }

    /// The given nodes, numbered in that order, with the edges between them. Also returns which
    /// edges were kept. From a batch, list the nodes graph by graph; every graph stays.
    pub fn subgraph(&self, nodes: &[usize]) -> Result<(Self, Vec<usize>), GraphError> {
        let (old, node_count) = (&self.topology, self.topology.node_count());
        let mut new_ids = vec![None; node_count];
        let (mut node_counts, mut last_graph) = (vec![0; old.graph_count()], 0);
        for (new_id, &node) in nodes.iter().enumerate() {
            let place = new_ids.get_mut(node).ok_or(GraphError::NoSuchNode { node, node_count })?;
            if place.replace(new_id).is_some() {
                return Err(GraphError::RepeatedNode(node));
            }
            let graph = old.node_graphs().ids()[node] as usize;
            if graph < std::mem::replace(&mut last_graph, graph) {
                return Err(GraphError::SelectionOutOfOrder(node));
            }
            node_counts[graph] += 1;
        }
        let edges = old.edges().enumerate();
        let edges =
            edges.filter_map(|(edge, (from, to))| Some((edge, (new_ids[from]?, new_ids[to]?))));
        let (kept, edges): (Vec<_>, Vec<_>) = edges.unzip();
        let mut graph = self.with_edges_from(Topology::batched(&node_counts, edges)?, &kept)?;
        let picks = picks(nodes, node_count)?;
        graph.attributes.nodes = graph.attributes.nodes.map(|old| gather(old, &picks));
        Ok((graph, kept))
    }

    /// Edge `k` of the new topology takes the attributes of the old edge `sources[k]`.
    fn with_edges_from(&self, topology: Topology, sources: &[usize]) -> Result<Self, GraphError> {
        let picks = picks(sources, self.topology.edge_count())?;
        let mut attributes = self.attributes.clone();
        attributes.edges = attributes.edges.map(|old| gather(old, &picks));
        Ok(Self { topology, attributes })
    }
}

fn picks(rows: &[usize], count: usize) -> Result<Index, GraphError> {
    Ok(Index::new(rows.iter().map(|&row| row as u32).collect(), count)?)
}
