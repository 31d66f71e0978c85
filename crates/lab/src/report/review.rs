//! The review of one game, as a page to step through, as CSV and for a terminal.

use std::path::Path;

use inarow_base::text::table::Table;
use inarow_base::text::{counted, excerpt};
use inarow_base::{Error, Result};
use inarow_data::records::ForeignGame;
use inarow_data::store::files;
use inarow_engines::{Mark, Review, ReviewedMove};
use inarow_game::{Cell, Player};
use maud::{Markup, html};
use serde_json::json;

use crate::report::{Page, viewer};

const TABLE_FILE: &str = "review.csv";
const PAGE_FILE: &str = "report.html";

pub struct ReviewReport<'a> {
    pub game: &'a ForeignGame,
    pub review: &'a Review,
    /// Says which engine reviewed, and with what effort.
    pub judge: &'a str,
}

impl<'a> ReviewReport<'a> {
    /// Refuses a folder whose report is of something else. An earlier review may be replaced.
    pub fn check_folder(folder: &Path) -> Result<()> {
        match folder.join(PAGE_FILE).exists() && !folder.join(TABLE_FILE).exists() {
            true => Err(Error::in_file(
                folder,
                "holds a report that is not a review; choose another folder",
            )),
            false => Ok(()),
        }
    }

    pub fn publish(&self, folder: &Path) -> Result<()> {
        files::publish(&folder.join(TABLE_FILE), self.table().csv())?;
        files::publish(&folder.join(PAGE_FILE), self.html())
    }

    fn side(&self, player: Player) -> &'static str {
        self.game.rules.side_names()[player.index()]
    }

    fn line(&self, cells: &[Cell]) -> String {
        cells.iter().map(|&cell| self.game.rules.move_name(cell)).collect::<Vec<_>>().join(" ")
    }

    fn table(&self) -> Table {
        let mut table =
            Table::new("number,side,move,black_chance,loss,mark,better,forced_win".split(','));
        for (number, one) in (1..).zip(&self.review.moves) {
            table.push([
                format!("{number}"),
                one.player.colour().to_owned(),
                self.line(&[one.cell]),
                format!("{:.3}", one.chance),
                format!("{:.3}", one.loss),
                one.mark.map_or("", Mark::name).to_owned(),
                self.line(&one.better),
                self.line(&one.forced_win),
            ]);
        }
        table
    }

    /// Each with its number, and its label such as `12. White h8`.
    fn marked(&self) -> impl Iterator<Item = (usize, String, &'a ReviewedMove)> {
        let numbered = (1..).zip(&self.review.moves).filter(|(_, one)| one.mark.is_some());
        numbered.map(|(number, one)| {
            (number, format!("{number}. {} {}", self.side(one.player), self.line(&[one.cell])), one)
        })
    }

    fn about(&self) -> String {
        let moves = counted(self.review.moves.len() as u64, "move");
        let summary = self.game.summary();
        format!("{}, {moves}. {summary} Judged by {}.", self.game.rules, self.judge)
    }

    pub fn terminal(&self) -> String {
        let mut text = self.about() + "\n";
        text.extend(self.review.opening().map(|sentence| sentence + "\n"));
        for (_, label, one) in self.marked() {
            text += &format!("{label}. {}\n", one.remark(self.game.rules));
        }
        text.extend(self.marked().next().is_none().then_some("No move is marked.\n"));
        text
    }

    fn data(&self) -> serde_json::Value {
        let rules = self.game.rules;
        let mut data = self.review.to_json();
        data["width"] = rules.width().into();
        data["height"] = rules.height().into();
        data["sides"] = json!(rules.side_names());
        let given = self.review.start.placed();
        data["given"] = given.map(|(cell, side)| json!([cell.index(), side.index()])).collect();
        data
    }

    fn stepper(&self) -> Markup {
        html! { #viewer {
            (viewer::empty_board(self.game.rules))
            div {
                p.note { (self.side(Player::First)) "'s win chance after each move. Dots are the marked moves." }
                .chances {
                    span { span { "100%" } span { "50%" } span { "0%" } }
                    svg #curve role="img" aria-label="The win chance by move" {
                        line x1="0" x2="100%" y1="50%" y2="50%" stroke="#c3cad3" {}
                        line #here y1="0" y2="100%" stroke="#5a6675" {}
                    }
                    small { span { "start" } span { "move " (self.review.moves.len()) } }
                }
                (viewer::step_buttons())
                p { b #about {} }
                p #remark {}
                button #better { "Show the better line" }
                button #forced { "Show the forced win" }
                button #back-to-game { "Back to the game" }
            }
        } }
    }

    pub fn html(&self) -> String {
        let [first, second] = self.game.names.each_ref().map(|name| excerpt(name, 60));
        let title = match first.is_empty() && second.is_empty() {
            true => "Review of a game".to_owned(),
            false => format!("Review: {first} against {second}"),
        };
        let mut page = Page::new(&title, &self.about());
        page.section(
            "The game",
            html! {
                @if let Some(sentence) = self.review.opening() { p { (sentence) } }
                @if !self.game.opening.is_empty() { p { "Its choices: " (self.game.opening) } }
                (self.stepper())
            },
        );
        page.section("Where it went wrong", html! {
            ul.marks { @for (number, label, one) in self.marked() {
                li { a href="#viewer" data-ply=(number) { (label) } ". " (one.remark(self.game.rules)) }
            } }
            @if self.marked().next().is_none() { p { "No move is marked." } }
            p.note {
                "A mistake loses 10 points of win chance or more, and a blunder 25. A draw counts as half a win. "
                "Forced wins are proven; a better line is the engine's opinion."
            }
            (viewer::scripts(&self.data(), include_str!("../../assets/review.js")))
        });
        page.html()
    }
}
