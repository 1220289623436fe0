// `home.voices` has a voice for each row. An answer is a name, or the index of a voice `sameAs`.
const byId = (id) => document.getElementById(id);
const audio = byId("audio"), rows = [...byId("voices").children], voices = home.voices;
const STORE = `daylong-names-${home.key}`, PAUSE_MS = 350;
const earlier = [];
let work = stored() ?? freshWork(), current = 0, sample = 0, target = null, sounding = null, pause = 0;

const say = (text) => (byId("status").textContent = text);
const title = (index) => voices[index].label + (voices[index].where ? ` in ${voices[index].where}` : "");
const samplesOf = (index) => [...rows[index].querySelectorAll("[data-mark]")];
const rootOf = (index) => (work.answers[index].sameAs === undefined ? index : rootOf(work.answers[index].sameAs));

// The work

function freshWork() {
  const answers = voices.map(({ known }) => ({ name: known?.[0], dropped: [] }));
  const types = voices.filter(({ known }) => known).map(({ known }) => known);
  return { answers, types, saved: true };
}

// A browser may refuse storage to local files. Work then lasts while the page is open.
function stored() {
  try {
    return JSON.parse(localStorage.getItem(STORE));
  } catch {
    return null;
  }
}

function store() {
  try {
    localStorage.setItem(STORE, JSON.stringify(work));
  } catch {
    onbeforeunload = (event) => void (work.saved || event.preventDefault());
  }
  draw();
}

function change(edit) {
  earlier.push([structuredClone(work), current]);
  edit();
  work.saved = false;
  store();
}

// Each voice's name. Joined voices that nobody has named take a label that no other name is.
function finalNames() {
  const roots = voices.map((_, index) => rootOf(index)), names = work.answers.map(({ name }) => name ?? null);
  for (const root of new Set(roots.filter((root, index) => root !== index && !names[root]))) {
    let name = voices[root].label;
    for (let n = 1; names.includes(name) && /\d$/.test(name); n++) name = name.replace(/\d+$/, n);
    names[root] = name;
  }
  return roots.map((root) => names[root]);
}

function typeOf(name, index) {
  if (Object.hasOwn(home.declared, name)) return home.declared[name];
  return new Map(work.types).get(name) ?? voices[rootOf(index)].voice_type;
}

function setType(name, type) {
  work.types = [...new Map(work.types).set(name, type)];
}

function giveName(index, typed) {
  const text = typed.normalize("NFC").trim().replace(/\s+/g, "_"), same = (other) => other?.toLowerCase() === text.toLowerCase();
  const name = [...Object.keys(home.declared), ...finalNames()].find(same);
  const other = voices.findIndex(({ label, where }, at) => at !== index && same(label) && where === voices[index].where);
  if (!name && other >= 0) return join(index, other);
  change(() => {
    work.answers[index] = { name: name ?? (text || undefined), dropped: work.answers[index].dropped };
    if (!name && text) setType(text, voices[index].voice_type);
  });
  say(text ? `${title(index)} is ${name === home.electronic ? "electronic" : (name ?? text)}.` : `${title(index)} is unnamed.`);
}

function join(index, other) {
  if (rootOf(index) === rootOf(other)) return say("Those are one voice already.");
  change(() => (work.answers[index] = { sameAs: rootOf(other), dropped: work.answers[index].dropped }));
  say(`${title(index)} is joined to ${title(other)}.`);
}

function dropSample() {
  const button = samplesOf(current)[sample];
  if (!button) return;
  const mark = +button.dataset.mark, { dropped } = work.answers[current], was = dropped.includes(mark);
  change(() => (work.answers[current].dropped = was ? dropped.filter((other) => other !== mark) : [...dropped, mark]));
  say(was ? "The sample counts again." : "That sample will not be enrolled under this name.");
}

function undo() {
  if (!earlier.length) return say("There is nothing to undo.");
  const [before, index] = earlier.pop();
  work = { ...before, saved: false };
  store();
  goTo(index);
  say("Undone.");
}

function save() {
  const names = finalNames();
  const lines = voices.map(({ label, speech_s, marks }, index) => JSON.stringify({
    label, name: names[index], voice_type: typeOf(names[index], index), speech_s,
    marks: marks.filter((_, mark) => !work.answers[index].dropped.includes(mark)),
  }));
  const head = JSON.stringify({ ...home.head, saved: new Date() }).slice(0, -1);
  const file = new Blob([`${head},"voices":[\n${lines.join(",\n")}\n]}\n`], { type: "application/json" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: home.file_name }).click();
  work.saved = true;
  store();
  say(`Saved as ${home.file_name}, among your downloads.`);
}

// Listening and moving

function hear(index, number, andTheRest) {
  clearTimeout(pause);
  audio.pause();
  sounding = samplesOf(index)[number] ?? null;
  if (sounding) {
    if (index === current) sample = number;
    audio.src = voices[index].samples[sounding.dataset.mark];
    audio.onended = () => (pause = setTimeout(hear, PAUSE_MS, index, andTheRest ? number + 1 : -1, andTheRest));
    audio.play().catch(() => {}); // rejected when the next key interrupts it
  }
  draw();
}

function goTo(index) {
  if (!rows[index]) return hear(current, -1);
  if (target === null) [current, sample] = [index, 0];
  else target = index;
  rows[index].style.scrollMarginTop = `${byId("controls").offsetHeight}px`;
  rows[index].scrollIntoView({ block: "nearest" });
  hear(index, 0, true);
}

function moveOn() {
  if (current === rows.length - 1) byId("status").append(" That was the last voice: save the names with Ctrl+S.");
  goTo(current + 1);
}

function finishJoining(isConfirmed) {
  const other = target;
  target = null;
  if (!isConfirmed || other === current) return say(""), hear(current, -1);
  join(current, other);
  moveOn();
}

function draw() {
  const names = finalNames();
  rows.forEach((row, index) => {
    const [input, select, note] = row.querySelector(".answer").children, name = names[index], root = rootOf(index);
    row.ariaCurrent = index === current;
    row.classList.toggle("target", index === target);
    row.classList.toggle("named", !!name);
    if (input !== document.activeElement) input.value = name ?? "";
    select.hidden = !name || root !== index || Object.hasOwn(home.declared, name);
    select.value = typeOf(name, index) ?? "";
    note.textContent = root !== index ? `joined to ${title(root)}` : name === home.electronic ? "electronic: nobody" : "";
    samplesOf(index).forEach((button, number) => {
      button.classList.toggle("chosen", index === current && number === sample);
      button.classList.toggle("sounding", button === sounding);
      button.classList.toggle("dropped", work.answers[index].dropped.includes(+button.dataset.mark));
    });
  });
  const seconds = (isCounted) => voices.reduce((sum, voice, index) => sum + (isCounted(index) ? voice.speech_s : 0), 0);
  const share = (byId("progress").value = seconds((index) => names[index]) / seconds(() => true) || 0);
  byId("share").textContent = `${Math.round(100 * share)}% of the speech named${work.saved ? "" : ", not yet saved"}`;
}

const step = (by) => hear(current, Math.min(Math.max(sample + by, 0), samplesOf(current).length - 1), false);
const moves = {
  arrowup: () => goTo((target ?? current) - 1),
  arrowdown: () => goTo((target ?? current) + 1),
  " ": () => hear(target ?? current, sounding ? -1 : 0, true),
};
const whileJoining = { ...moves, enter: () => finishJoining(true), j: () => finishJoining(true), escape: () => finishJoining(false) };
const whileNaming = {
  ...moves, arrowleft: () => step(-1), arrowright: () => step(1), x: dropSample, u: undo,
  backspace: () => giveName(current, ""), delete: () => giveName(current, ""),
  n: () => rows[current].querySelector("input").focus(),
  j: () => {
    target = current;
    say(`Find the voice that ${title(current)} is with ↑ ↓, then press Enter. Esc cancels.`);
    draw();
  },
};
for (const [key, name] of Object.entries(home.keys)) whileNaming[key] = () => (giveName(current, name), moveOn());
const actionFor = (key) => (target === null ? whileNaming : whileJoining)[key];

onkeydown = (event) => {
  const key = event.key.toLowerCase(), isCommand = event.ctrlKey || event.metaKey;
  if (isCommand && key === "s") {
    event.preventDefault();
    document.activeElement.blur(); // takes in a name that is being typed
    return save();
  }
  const isTheirs = event.target.matches("input, select") || (event.target.matches("button") && [" ", "enter"].includes(key));
  if (isCommand || event.altKey || isTheirs || !actionFor(key)) return;
  event.preventDefault();
  actionFor(key)();
};
// A clicked button keeps no focus, so that Space goes on playing.
for (const button of document.querySelectorAll("button")) button.onmouseup = () => button.blur();
for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => actionFor(button.dataset.key)?.();
byId("save").onclick = save;

rows.forEach((row, index) => {
  const [input, select] = row.querySelector(".answer").children;
  row.onclick = ({ target: clicked }) => {
    const number = samplesOf(index).indexOf(clicked);
    if (clicked.closest(".answer")) return;
    if (target === null) current = index;
    else target = index;
    if (target !== null && number < 0) finishJoining(true);
    else hear(index, Math.max(number, 0), number < 0);
  };
  input.onfocus = () => {
    [current, target] = [index, null];
    input.select();
    draw();
  };
  input.onblur = () => input.value === (finalNames()[index] ?? "") || giveName(index, input.value);
  input.onkeydown = ({ key, isComposing }) => {
    if (isComposing || !["Enter", "Escape"].includes(key)) return;
    if (key === "Escape") input.value = finalNames()[index] ?? "";
    input.blur();
    if (key === "Enter") moveOn();
  };
  select.onchange = () => {
    change(() => setType(finalNames()[index], select.value || null));
    select.blur();
  };
});

// Another tab of the same page shares the work.
onstorage = ({ key }) => key === STORE && ((work = stored() ?? work), draw());
say(stored() ? "Your earlier work on this page is back." : "Press Space to hear the first voice.");
draw();
