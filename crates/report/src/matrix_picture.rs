//! A whole table as small coloured cells, with its rows and columns in groups.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::picture::{BLUE, FONT, GREY, RED, shortened};
use crate::{Picture, ReportError, rounded};

/// With more rows or columns than this, an even sample of them is drawn.
const MOST: usize = 150;
/// More than this many get no names.
const MOST_NAMED: usize = 110;
const LONGEST_NAME: usize = 22;

/// Blue is above 0 and orange below. NaN is grey.
#[derive(Debug, Clone)]
pub struct MatrixPicture {
    /// The text above it.
    pub title: String,
    /// What the rows, the columns and the colours stand for.
    pub captions: [String; 3],
    /// The rows and then the columns, each with its name and its group. They are drawn by group.
    pub sides: [Vec<(String, usize)>; 2],
}

impl MatrixPicture {
    /// Draws the value of each row and column.
    pub fn draw(&self, value: impl Fn(usize, usize) -> f64) -> Result<Picture, ReportError> {
        let [rows, columns] = self.sides.each_ref().map(|side| Side::new(side));
        let values: Vec<Vec<_>> = rows
            .shown
            .iter()
            .map(|&row| columns.shown.iter().map(|&x| value(row, x)).collect())
            .collect();
        let [lowest, highest] =
            [f64::min, f64::max].map(|end| values.iter().flatten().copied().fold(0.0, end));
        let colour = |value: f64| match value {
            _ if value.is_nan() => GREY.filled(),
            _ => if value < 0.0 { RED } else { BLUE }
                .mix(value.abs() / highest.max(-lowest))
                .filled(),
        };
        let (left, top) = (50 + rows.room, 84 + columns.room);
        let (right, bottom) = (left + columns.length(), top + rows.length());
        let width = (right + 30).max(560).max(32 + 11 * self.title.chars().count() as i32);
        Picture::draw((width as u32, bottom as u32 + 76), |canvas| {
            let style =
                |size, side| TextStyle::from((FONT, size)).pos(Pos::new(side, VPos::Center));
            let upright = |size, side| style(size, side).transform(FontTransform::Rotate270);
            canvas.draw_text(&self.title, &style(24, HPos::Left), (16, 24))?;
            let [row_caption, column_caption] =
                [(0, &rows), (1, &columns)].map(|(x, side)| side.caption(&self.captions[x]));
            canvas.draw_text(&row_caption, &upright(18, HPos::Center), (22, (top + bottom) / 2))?;
            canvas.draw_text(&column_caption, &style(18, HPos::Left), (left, 60))?;
            for (y, values) in (top..).step_by(rows.step as usize).zip(&values) {
                for (x, &value) in
                    (left..).step_by(columns.step as usize).zip(values).filter(|x| *x.1 != 0.0)
                {
                    canvas.draw(&Rectangle::new(
                        [(x, y), (x + columns.step, y + rows.step)],
                        colour(value),
                    ))?;
                }
            }
            for (name, y) in rows.names() {
                canvas.draw_text(&name, &style(14, HPos::Right), (left - 5, top + y))?;
            }
            for (name, x) in columns.names() {
                canvas.draw_text(&name, &upright(14, HPos::Left), (left + x, top - 5))?;
            }
            let across = rows.borders().map(|y| [(left, top + y), (right, top + y)]);
            let down = columns.borders().map(|x| [(left + x, top), (left + x, bottom)]);
            across.chain(down).try_for_each(|ends| canvas.draw(&PathElement::new(ends, BLACK)))?;

            for step in 0..=20 {
                let (x, value) =
                    (90 + 10 * step, lowest + (highest - lowest) * f64::from(step) / 20.0);
                canvas.draw(&Rectangle::new(
                    [(x, bottom + 44), (x + 10, bottom + 58)],
                    colour(value),
                ))?;
            }
            let [lowest, highest] = [lowest, highest].map(|end| rounded(end, 2).to_string());
            canvas.draw_text(&self.captions[2], &style(17, HPos::Left), (90, bottom + 28))?;
            canvas.draw_text(&lowest, &style(16, HPos::Right), (84, bottom + 51))?;
            canvas.draw_text(&highest, &style(16, HPos::Left), (306, bottom + 51))
        })
    }
}

/// The rows, or the columns.
struct Side<'a> {
    all: &'a [(String, usize)],
    shown: Vec<usize>,
    step: i32,
    /// For the names.
    room: i32,
}

impl<'a> Side<'a> {
    fn new(all: &'a [(String, usize)]) -> Self {
        let mut order: Vec<_> = (0..all.len()).collect();
        order.sort_by_key(|&place| all[place].1);
        let count = all.len().min(MOST);
        let shown = (0..count).map(|place| order[place * all.len() / count]).collect();
        let step =
            if all.len() > MOST_NAMED { 5 } else { (300 / count.max(1)).clamp(13, 40) as i32 };
        let side = Self { all, shown, step, room: 0 };
        Self {
            room: 7 * side.names().map(|x| x.0.chars().count()).max().unwrap_or(0) as i32,
            ..side
        }
    }

    fn length(&self) -> i32 {
        self.step * self.shown.len() as i32
    }

    fn caption(&self, caption: &str) -> String {
        let (shown, all) = (self.shown.len(), self.all.len());
        if shown < all { format!("{caption} ({shown} of {all})") } else { caption.into() }
    }

    /// With the middle of each.
    fn names(&self) -> impl Iterator<Item = (String, i32)> {
        let named = self.shown.iter().filter(|_| self.all.len() <= MOST_NAMED);
        named.zip(0..).map(|(&x, place)| {
            (shortened(&self.all[x].0, LONGEST_NAME), self.step * place + self.step / 2)
        })
    }

    fn borders(&self) -> impl Iterator<Item = i32> {
        let pairs = self.shown.array_windows().zip(1..);
        let inner = pairs.filter(|&(&[a, b], _)| self.all[a].1 != self.all[b].1);
        inner.map(|(_, place)| self.step * place).chain([0, self.length()])
    }
}
