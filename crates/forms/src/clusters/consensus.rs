//! One partition that stands for many samples.

use super::renumbered;

/// The samples that are tried as the centre.
const CANDIDATES: usize = 40;

/// Each item's cluster, and its mean chance of being with each other member. For an item on its
/// own, that is its chance of being so.
pub(super) fn consensus(samples: &[&[usize]]) -> (Vec<usize>, Vec<f64>) {
    let candidates = samples.iter().step_by(samples.len().div_ceil(CANDIDATES));
    let loss = |centre: &[usize]| {
        samples.iter().map(|sample| disagreements(centre, sample)).sum::<usize>()
    };
    let centre = candidates.min_by_key(|centre| loss(centre)).expect("there are samples");
    // A single sample has strays, which go where they are on average.
    let labels = (0..3).fold(centre.to_vec(), |labels, _| settled(&labels, samples));
    let (mut order, sizes): (Vec<_>, _) = ((0..count(&labels)).collect(), sizes(&labels));
    order.sort_by_key(|&cluster| std::cmp::Reverse(sizes[cluster]));
    let labels: Vec<_> =
        labels.iter().filter_map(|label| order.iter().position(|x| x == label)).collect();
    let certainty =
        affinities(&labels, samples).iter().zip(&labels).map(|(x, &own)| x[own]).collect();
    (labels, certainty)
}

/// Each item goes to the cluster that it is likeliest to be with.
fn settled(labels: &[usize], samples: &[&[usize]]) -> Vec<usize> {
    let (sizes, mut moved) = (sizes(labels), labels.to_vec());
    let mut left = sizes.clone();
    for (label, chances) in moved.iter_mut().zip(affinities(labels, samples)) {
        // Two lone items would otherwise only change places.
        let choices = (0..sizes.len()).filter(|&cluster| left[cluster] > 0);
        let best = choices.max_by(|&a, &b| chances[a].total_cmp(&chances[b])).unwrap_or(*label);
        if sizes[*label] > 1 || left[*label] == 1 {
            left[*label] -= 1;
            left[best] += 1;
            *label = best;
        }
    }
    renumbered(moved)
}

fn sizes(labels: &[usize]) -> Vec<usize> {
    let mut sizes = vec![0; count(labels)];
    labels.iter().for_each(|&label| sizes[label] += 1);
    sizes
}

pub(super) fn count(labels: &[usize]) -> usize {
    labels.iter().max().map_or(0, |highest| highest + 1)
}

/// For each cluster of `rows`, how many of its items each cluster of `columns` has.
fn crossed(rows: &[usize], columns: &[usize]) -> Vec<Vec<usize>> {
    let mut table = vec![vec![0; count(columns)]; count(rows)];
    rows.iter().zip(columns).for_each(|(&row, &column)| table[row][column] += 1);
    table
}

/// Binder's loss: the pairs that only one of the partitions puts together.
fn disagreements(a: &[usize], b: &[usize]) -> usize {
    let pairs = |a, b| crossed(a, b).iter().flatten().map(|count| count * count).sum::<usize>();
    pairs(a, a) + pairs(b, b) - 2 * pairs(a, b)
}

/// For each item and cluster.
fn affinities(labels: &[usize], samples: &[&[usize]]) -> Vec<Vec<f64>> {
    let sizes = sizes(labels);
    let mut affinities = vec![vec![0.0; sizes.len()]; labels.len()];
    for sample in samples {
        let table = crossed(sample, labels);
        for ((chances, &own), &place) in affinities.iter_mut().zip(labels).zip(*sample) {
            for (cluster, chance) in chances.iter_mut().enumerate() {
                let itself = usize::from(cluster == own);
                *chance += match sizes[cluster] - itself {
                    0 => f64::from(table[place].iter().sum::<usize>() == 1),
                    others => (table[place][cluster] - itself) as f64 / others as f64,
                } / samples.len() as f64;
            }
        }
    }
    affinities
}
