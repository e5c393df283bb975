// The figures, one at a time and stage by stage. After the last comes the explorer.

class Deck {
  /**
   * @param {{name: string, summary: string, problem: boolean, svg: string | null, text: string | null}[]} slides
   * @param {() => void} explore is called when the explorer comes into view
   */
  constructor(slides, explore) {
    this.slides = slides;
    this.explore = explore;
    this.index = this.stage = this.last = this.timer = 0;
    const last = { name: "Explore", summary: "threads, memory and source", problem: false };
    this.tabs = [...slides, last].map(({ name, summary, problem }, index) => {
      const tab = add(byId("tabs"), "button", problem ? "problem" : "");
      add(tab, "strong", "", problem ? `\u26a0 ${name}` : name);
      add(tab, "span", "", summary);
      tab.title = summary;
      tab.onclick = () => { this.stop(); this.show(index, Infinity); };
      return tab;
    });
    byId("back").onclick = () => { this.stop(); this.step(-1); };
    byId("next").onclick = () => { this.stop(); this.step(1); };
    byId("run").onclick = () => this.play();
    this.show(0, Infinity);
  }

  get isExploring() {
    return this.index === this.slides.length;
  }

  /** curepl made the markup of a figure, and escaped all the text in it. */
  show(/** @type {number} */ index, /** @type {number} */ stage) {
    this.index = index;
    this.tabs.forEach((tab, i) => tab.setAttribute("aria-current", `${i === index}`));
    byId("deck").hidden = this.isExploring;
    byId("explorer").hidden = !this.isExploring;
    if (this.isExploring) return this.explore();
    const { name, summary, problem, svg, text } = this.slides[index], slide = byId("slide");
    slide.innerHTML = svg ?? "";
    if (!svg) {
      const card = add(slide, "article", problem ? "problem" : "");
      add(card, "h2", "", problem ? summary : `${name} of ${summary}`);
      add(card, "pre", "", text ?? "");
    }
    this.last = Math.max(0, ...[...slide.querySelectorAll("[data-stage]")].map((part) => +part.dataset.stage));
    this.reveal(Math.min(stage, this.last));
  }

  reveal(/** @type {number} */ stage) {
    this.stage = stage;
    for (const part of byId("slide").querySelectorAll("[data-stage]")) part.classList.toggle("later", +part.dataset.stage > stage);
    byId("place").textContent = `${this.index + 1} of ${this.slides.length}${this.last ? `, step ${stage} of ${this.last}` : ""}`;
  }

  step(/** @type {number} */ by) {
    const stage = this.stage + by;
    if (!this.isExploring && stage >= 0 && stage <= this.last) this.reveal(stage);
    else this.turn(by, by > 0 ? 0 : Infinity);
  }

  turn(/** @type {number} */ by, /** @type {number} */ stage) {
    if (this.tabs[this.index + by]) this.show(this.index + by, stage);
  }

  stop() {
    clearInterval(this.timer);
    this.timer = 0;
    byId("run").textContent = "Play";
  }

  /** From the start of the present figure, if that is complete, to the end of the last. */
  play() {
    if (this.timer) return this.stop();
    const isOver = () => this.index + 1 >= this.slides.length && this.stage === this.last;
    if (isOver()) this.show(0, 0);
    if (this.stage === this.last) this.reveal(0);
    byId("run").textContent = "Pause";
    let ticks = 0;
    this.timer = setInterval(() => {
      if (this.stage === this.last && ++ticks % 4) return; // a whole figure stays for longer
      if (isOver()) this.stop();
      else this.step(1);
    }, 1000);
  }

  /** The explorer's boards and its slider keep the keys that they use. */
  press(/** @type {KeyboardEvent} */ event) {
    const target = /** @type {Element} */ (event.target);
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || target.matches("input")) return;
    if (event.key === " " && !target.matches("button") && !this.isExploring) this.play();
    else if (event.key === "ArrowRight" || event.key === "ArrowLeft") { this.stop(); this.step(event.key === "ArrowRight" ? 1 : -1); }
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") { this.stop(); this.turn(event.key === "ArrowDown" ? 1 : -1, Infinity); }
    else return;
    event.preventDefault();
  }
}
