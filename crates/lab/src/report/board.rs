//! Boards as SVG, 20 units to a cell.

use inarow_data::records::point_of;
use inarow_game::{Cell, Player, Position, Rules};
use maud::{Markup, html};

/// Three in a row is played with crosses and noughts, inside the squares.
pub(crate) fn has_marks(rules: Rules) -> bool {
    rules.k() == 3 && !rules.gravity()
}

/// For each player, the stone's colour and one that can be read on it.
pub(crate) fn stone_colours(rules: Rules) -> [[&'static str; 2]; 2] {
    match rules.gravity() {
        true => [["#b3261e", "#fff"], ["#ffd84d", "#222"]],
        false if has_marks(rules) => [["#20252e", "#1f6fb2"], ["#d8402f", "#1f6fb2"]],
        false => [["#1b1b1b", "#fff"], ["#fdfdfd", "#222"]],
    }
}

fn centre(rules: Rules, cell: Cell) -> (i32, i32) {
    let (x, y) = point_of(rules, cell);
    (20 * x + 10, 20 * y + 10)
}

/// The empty board with its labels, under `content`.
pub(crate) fn frame(rules: Rules, label: &str, content: Markup) -> Markup {
    let (width, height) = (20 * rules.width(), 20 * rules.height());
    let (first, inset) = if has_marks(rules) { (1, 0) } else { (0, 10) };
    let across =
        (first..rules.height()).map(|y| format!("M{inset} {}H{}", 20 * y + inset, width - inset));
    let down =
        (first..rules.width()).map(|x| format!("M{} {inset}V{}", 20 * x + inset, height - inset));
    let lines: String = across.chain(down).collect();
    let ground = match rules.gravity() {
        true => "#35609c",
        false if has_marks(rules) => "#fbf8f0",
        false => "#e6c88f",
    };
    let left = if rules.gravity() { 0 } else { 14 };
    let letters = (width / 28).clamp(5, 9);
    html! {
        svg viewBox={ "-" (left) " 0 " (width + left) " " (height + 13) } role="img" aria-label=(label) text-anchor="middle" {
            rect width=(width) height=(height) rx="3" fill=(ground) {}
            @if rules.gravity() {
                @for (x, y) in rules.cells().map(|cell| centre(rules, cell)) { circle cx=(x) cy=(y) r="8.5" fill="#f4f6fa" {} }
            } @else {
                path d=(lines) stroke="#6b5426" stroke-width="0.5" {}
            }
            g font-size=(letters) fill="#5a6675" {
                @for x in 0..rules.width() { text x=(20 * x + 10) y=(height + 9) { (rules.column_name(x)) } }
                @if !rules.gravity() { @for y in 0..rules.height() { text x="-7" y=(height - 20 * y - 7) { (y + 1) } } }
            }
            (content)
        }
    }
}

/// The position, with each move shaded by its probability and labelled in percent.
pub(crate) fn heat_map(position: &Position, policy: &[(Cell, f32)]) -> Markup {
    let rules = position.rules();
    let top = policy.iter().fold(1e-6f32, |top, entry| top.max(entry.1));
    let content = html! {
        @for &(cell, p) in policy.iter().filter(|entry| entry.1 >= 0.002) {
            @let (x, y) = centre(rules, cell);
            circle cx=(x) cy=(y) r="8.5" fill="#00b377" opacity=(format!("{:.2}", 0.1 + 0.85 * (p / top).sqrt())) {}
            @if p >= 0.01 { text x=(x) y=(y + 3) font-size="8.5" { (format!("{:.0}", 100.0 * p)) } }
        }
        (stones(position))
    };
    frame(rules, "the policy as a heat map", content)
}

/// The position, with a dot on each `correct` move and a ring on the `chosen` one.
pub(crate) fn with_answer(position: &Position, chosen: Cell, correct: &[Cell]) -> Markup {
    let rules = position.rules();
    let (x, y) = centre(rules, chosen);
    let content = html! {
        (stones(position))
        @for (x, y) in correct.iter().map(|&cell| centre(rules, cell)) { circle cx=(x) cy=(y) r="5" fill="#009e73" {} }
        circle cx=(x) cy=(y) r="7.5" fill="none" stroke="#d55e00" stroke-width="2.5" {}
    };
    frame(rules, "the chosen move and the right ones", content)
}

fn stones(position: &Position) -> Markup {
    let colours = stone_colours(position.rules());
    html! {
        @for (cell, player) in position.placed() {
            @let (x, y) = centre(position.rules(), cell);
            @let colour = colours[player.index()][0];
            @if !has_marks(position.rules()) {
                circle cx=(x) cy=(y) r="8.5" fill=(colour) stroke="#222" stroke-width="0.5" {}
            } @else if player == Player::First {
                path d=(format!("M{} {}l10 10m0 -10l-10 10", x - 5, y - 5)) stroke=(colour) stroke-width="1.8" stroke-linecap="round" {}
            } @else {
                circle cx=(x) cy=(y) r="5.5" fill="none" stroke=(colour) stroke-width="1.8" {}
            }
        }
    }
}

/// A whole SVG document: the stones, a dot on the last one, and crosses on forbidden points.
pub fn position_svg(position: &Position) -> String {
    let rules = position.rules();
    let content = html! {
        (stones(position))
        @if let Some(&last) = position.moves()[position.stones_set_up()..].last() {
            @let (x, y) = centre(rules, last);
            circle cx=(x) cy=(y) r="2.5" fill=(stone_colours(rules)[(!position.mover()).index()][1]) {}
        }
        @for (x, y) in position.forbidden_points().map(|cell| centre(rules, cell)) {
            path d=(format!("M{} {}l8 8m0 -8l-8 8", x - 4, y - 4)) stroke="#b3261e" stroke-width="1.5" {}
        }
    };
    let [width, height] = [rules.width(), rules.height()].map(|cells| 22 * cells + 90);
    let document = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) font-family="sans-serif" {
            (frame(rules, &format!("{rules} after {} moves", position.ply()), content))
        }
    };
    document.into_string()
}
