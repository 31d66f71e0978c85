// The game at this screen: its moves, who made them, and the lines that were left.

/** @typedef {{word: string, by: string}} Step a move or a choice; `by` is empty for one that was loaded */

const MOST_VARIATIONS = 20;

/** Whether a word of the line puts a stone on the board. @param {string} word */
export const isMove = (word) => /^[a-z]?\d*$/.test(word);

/** How many steps two lines begin with alike. @param {Step[]} one @param {Step[]} other */
export function shared(one, other) {
  const parting = one.findIndex((step, at) => step.word !== other[at]?.word);
  return parting < 0 ? one.length : parting;
}

export class Game {
  /** The diagram that it goes on from, if any. */
  setUp = "";
  /** What its record says: how many moves were given as the opening, and who played and won. */
  start = 0;
  summary = "";
  /** @type {Step[]} */
  line = [];
  /** How many steps of the line are shown. */
  ply = 0;
  /** Each is a whole line from the start. @type {Step[][]} */
  variations = [];
  isPaused = false;
  started = Date.now();
  /** Why it does not go into the tally; empty while it does. */
  objection = "";
  isTallied = false;
  /** The moves with which it went into the tally. */
  talliedMoves = "";

  /** Of the line and of the variations. */
  get allSteps() {
    return [this.line, ...this.variations].flat();
  }

  get isAtEnd() {
    return this.ply === this.line.length;
  }

  get isLive() {
    return this.isAtEnd && !this.isPaused;
  }

  /** As the back end takes them. */
  movesUpTo(ply = this.line.length) {
    return this.setUp + this.line.slice(0, ply).map(({ word }) => word).join(" ");
  }

  /** @param {number} ply */
  goTo(ply) {
    this.ply = Math.max(0, Math.min(this.line.length, ply));
  }

  /** Goes to where so many moves stand on the board. Other choices may lie between them. @param {number} count */
  goToMove(count) {
    const places = this.line.flatMap(({ word }, at) => (isMove(word) ? [at + 1] : []));
    this.goTo(count > 0 ? (places[count - 1] ?? this.line.length) : 0);
  }

  /** Goes to the end of another line. What the old one had beyond it stays as a variation. @param {Step[]} line */
  switchTo(line) {
    const others = [this.line, ...this.variations].filter((other) => shared(other, line) < other.length);
    /** @param {Step[]} one */
    const isPartOfALongerOne = (one) => others.some((other) => other.length > one.length && shared(one, other) === one.length);
    this.variations = others.filter((other) => !isPartOfALongerOne(other)).slice(0, MOST_VARIATIONS);
    this.line = line;
    this.ply = line.length;
  }

  /** Plays from the position shown. @param {string[]} words @param {string} by */
  play(words, by) {
    if (words.length > 0 && this.goesOnWith(words)) this.ply += words.length;
    else this.switchTo([...this.line.slice(0, this.ply), ...words.map((word) => ({ word, by }))]);
  }

  /** Whether these are the line's own next steps. @param {string[]} words */
  goesOnWith(words) {
    return words.every((word, at) => this.line[this.ply + at]?.word === word);
  }

  /** Takes back the steps that are shown after the first `ply`. @param {number} ply */
  undoTo(ply) {
    if (this.isAtEnd) this.line = this.line.slice(0, ply);
    this.switchTo(this.line.slice(0, ply));
  }

  /** Keeps it out of the tally, for the first reason that comes up. @param {string} reason */
  object(reason) {
    if (!this.isTallied) this.objection ||= reason;
  }
}
