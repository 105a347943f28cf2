//! The forms that a structure can have.

use std::fmt;
use std::str::FromStr;

use super::grammar::Grammar;
use crate::StructureError;

/// A family of graphs over clusters of entities.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// Clusters without links.
    Partition,
    /// Clusters in a line.
    Chain,
    /// A line with a direction. In a relation, each cluster is linked to all that follow it.
    Order,
    /// Clusters in a circle.
    Ring,
    /// A tree with entities at every node.
    Hierarchy,
    /// A binary tree with entities at its leaves.
    Tree,
    /// The product of two chains.
    Grid,
    /// The product of a chain and a ring.
    Cylinder,
    /// Every cluster is linked to every other. It is for relations only.
    Connected,
}

impl Form {
    /// Those that features and similarities can have.
    pub const OF_FEATURES: [Self; 8] = {
        use Form::*;
        [Partition, Chain, Order, Ring, Hierarchy, Tree, Grid, Cylinder]
    };

    /// Those that a relation can have.
    pub const OF_RELATIONS: [Self; 6] = {
        use Form::*;
        [Partition, Chain, Order, Ring, Hierarchy, Connected]
    };

    /// The grammar of each factor. A simple form's second factor stays a single node.
    pub(super) fn grammars(self) -> [Grammar; 2] {
        match self {
            Self::Partition | Self::Connected => [Grammar::Partition, Grammar::Point],
            Self::Chain | Self::Order => [Grammar::Chain, Grammar::Point],
            Self::Ring => [Grammar::Ring, Grammar::Point],
            Self::Hierarchy => [Grammar::Hierarchy, Grammar::Point],
            Self::Tree => [Grammar::Tree, Grammar::Point],
            Self::Grid => [Grammar::Chain, Grammar::Chain],
            Self::Cylinder => [Grammar::Chain, Grammar::Ring],
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Form {
    type Err = StructureError;

    fn from_str(name: &str) -> Result<Self, StructureError> {
        let mut forms = Self::OF_FEATURES.into_iter().chain([Self::Connected]);
        let form = forms.find(|form| form.to_string().eq_ignore_ascii_case(name.trim()));
        form.ok_or_else(|| StructureError::UnknownForm(name.into()))
    }
}

/// A form, and how its links read as a relation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Hypothesis {
    /// The form.
    pub form: Form,
    /// Whether a link holds one way only: along a chain or a ring, or from parent to child.
    pub directed: bool,
    /// Whether the relation holds within each cluster. It is `None` for features and similarities.
    pub self_links: Option<bool>,
}

impl Hypothesis {
    /// Those of features, and then those of relations.
    pub fn all() -> impl Iterator<Item = Self> {
        let of_relations = Form::OF_RELATIONS.into_iter().flat_map(Self::of_relations);
        Form::OF_FEATURES.map(Self::of_features).into_iter().chain(of_relations)
    }

    /// A form for features or similarities.
    pub fn of_features(form: Form) -> Self {
        Self { form, directed: form == Form::Order, self_links: None }
    }

    /// Each way to read a form as a relation. The forms of relations have 18 in all.
    pub fn of_relations(form: Form) -> impl Iterator<Item = Self> {
        let ways: &[bool] = match form {
            Form::Partition | Form::Connected => &[false],
            Form::Order => &[true],
            Form::Chain | Form::Ring | Form::Hierarchy => &[false, true],
            Form::Tree | Form::Grid | Form::Cylinder => &[],
        };
        ways.iter().flat_map(move |&directed| {
            [true, false].map(|own| Self { form, directed, self_links: Some(own) })
        })
    }
}

impl fmt::Display for Hypothesis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let way = if self.directed && self.form != Form::Order { "directed " } else { "" };
        let own = match self.self_links {
            Some(true) => " with self-links",
            Some(false) => " without self-links",
            None => "",
        };
        f.pad(&format!("{way}{}{own}", self.form))
    }
}
