//! The code in the README and the guide is code that runs.

fn rust_blocks(page: &str) -> String {
    let blocks = page.split("```rust\n").skip(1);
    blocks.map(|rest| rest.split("```").next().unwrap()).collect()
}

#[test]
fn the_readme_shows_the_quick_start() {
    let example = include_str!("../../../../examples/quick_start.rs");
    assert_eq!(rust_blocks(include_str!("../../../../README.md")), example);
    assert!(example.lines().count() <= 30);
}

#[test]
fn the_guide_shows_the_guide_example() {
    let words = |code: &str| code.replace(|sign: char| sign.is_whitespace() || sign == ',', "");
    let example = words(include_str!("../../../../examples/guide.rs"));
    assert!(example.contains(&words(&rust_blocks(include_str!("../../../../docs/guide.md")))));
}
