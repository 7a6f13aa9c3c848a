// Plays a replay's frames in the scene. replay/animation.c describes them.
const LONGEST_ARROW = 120; // pixels
const MOST_TRAILS = 8;

class Player {
  constructor(frames) {
    this.frames = frames.map(([time, poses, ...loads]) => ({ time, poses, loads }));
    for (const id of ["play", "scrub", "clock", "length", "zoom", "follow"]) this[id] = document.getElementById(id);
    this.cursors = [...document.querySelectorAll(".cursor")];
    this.trailed = [...this.follow.options].slice(1, 1 + MOST_TRAILS).map((option) => Number(option.value));
    this.index = 0;
    this.request = null;
    scene.afterDraw = () => this.drawOverlays();
    this.play.addEventListener("click", () => (this.request === null ? this.start() : this.stop()));
    this.scrub.addEventListener("input", () => {
      this.stop();
      this.show(Number(this.scrub.value));
    });
    for (const choice of [this.zoom, this.follow]) choice.addEventListener("change", () => this.show(this.index));
    this.show(0);
  }

  start() {
    const last = this.frames.length - 1;
    let position = this.index === last ? 0 : this.index;
    let before = null;
    const advance = (now) => {
      position += (last * (now - (before ?? now))) / 1000 / Number(this.length.value);
      before = now;
      this.show(Math.min(Math.floor(position), last));
      if (position < last) this.request = requestAnimationFrame(advance);
      else this.stop();
    };
    this.request = requestAnimationFrame(advance);
    this.play.textContent = "Pause";
  }

  stop() {
    cancelAnimationFrame(this.request);
    this.request = null;
    this.play.textContent = "Play";
  }

  show(index) {
    const { time, poses } = this.frames[index];
    const followed = Number(this.follow.value);
    this.scrub.value = this.index = index;
    this.clock.textContent = `t = ${(time / this.clock.dataset.size).toPrecision(4)} ${this.clock.dataset.unit}`;
    scene.poses = poses;
    scene.zoom = Number(this.zoom.value);
    scene.centre = followed < 0 ? [0, 0, 0] : positionOf(poses, followed);
    scene.svg.querySelector(".length").textContent = this.zoom.selectedOptions[0].textContent;
    scene.draw();
    for (const cursor of this.cursors) {
      const [first, last] = numbers(cursor.dataset.times);
      const width = cursor.ownerSVGElement.getAttribute("width");
      cursor.setAttribute("transform", `translate(${(width * (time - first)) / (last - first)} 0)`);
    }
  }

  static arrow(load) {
    const force = load.slice(0, 3);
    const size = Math.hypot(...force);
    if (size === 0) return "";
    const tail = scene.project(load.slice(3, 6));
    const shaft = scene.direction(force, LONGEST_ARROW / Math.max(Math.sqrt(size), size));
    const tip = step(tail, 1, shaft);
    const angle = Math.atan2(shaft[1], shaft[0]);
    const head = Math.min(9, Math.hypot(...shaft) / 2);
    const [left, right] = [-0.4, 0.4].map((turn) => step(tip, -head, [Math.cos(angle + turn), Math.sin(angle + turn)]));
    return `M${tail}L${tip}M${left}L${tip}L${right}`;
  }

  // With one touching point, the list has only the arrow's.
  static touches(load) {
    let path = "";
    for (let at = load.length > 6 ? 6 : 3; at < load.length; at += 3) path += `M${scene.project(load.slice(at, at + 3))}h0`;
    return path;
  }

  drawOverlays() {
    const { loads } = this.frames[this.index];
    const past = this.frames.slice(0, this.index + 1);
    const trail = (body) => `M${past.map(({ poses }) => scene.project(positionOf(poses, body))).join(" ")}`;
    const draw = (name, parts) => scene.svg.querySelector(name).setAttribute("d", parts.join(""));
    draw(".trails", this.trailed.map(trail));
    draw(".arrows", loads.map(Player.arrow));
    draw(".touches", loads.map(Player.touches));
  }
}

if (document.getElementById("frames")) new Player(JSON.parse(document.getElementById("frames").textContent));
