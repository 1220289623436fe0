// Listening. No file that is played holds excluded sound (see listening.py), so a stop that comes
// late plays only silence or what anyone may hear.
const audio = byId("audio"), notice = byId("no-audio"), chooser = byId("audio-file");
const LENGTH_SLACK = 1; // seconds by which a browser and daylong may differ on a file's length
let queue = [], playing = null, whenDone = null, stopTimer = 0;

const playhead = () => playing.offset + audio.currentTime;

// Play the day from `start` to `end`, across changes of file; then call `done`.
function play(start, end, done = null) {
  queue = day.parts
    .map((part) => ({ ...part, file: day.sounds[part.name], start: Math.max(start, part.start), end: Math.min(end, part.end) }))
    .filter((piece) => piece.end - piece.start > 0.001);
  whenDone = done;
  playNextPiece();
}

function playNextPiece() {
  audio.pause();
  if (!queue.length) return whenDone?.();
  playing = queue.shift();
  loadAndPlay();
}

function loadAndPlay() {
  notice.hidden = true;
  if (!playing.file.url) askForAudio();
  else if (audio.getAttribute("src") !== playing.file.url || audio.error) audio.src = playing.file.url;
  else if (audio.readyState) seekAndPlay();
}

function seekAndPlay() {
  if (Math.abs(audio.duration - playing.file.length) > LENGTH_SLACK)
    return askForAudio(`The file that is linked for ${playing.name} is now another recording.`);
  audio.currentTime = playing.start - playing.offset;
  audio.play().catch(() => {}); // rejected when the next click interrupts it
}

function watchForEnd() {
  clearTimeout(stopTimer);
  if (audio.paused) return;
  const left = playing.end - playhead();
  if (left < 0.005) playNextPiece();
  else stopTimer = setTimeout(watchForEnd, 1000 * Math.min(left, 60));
}

function askForAudio(problem = playing.file.problem) {
  audio.removeAttribute("src");
  audio.load();
  showPlayState();
  notice.hidden = false;
  chooser.hidden = !playing.file.choices.length;
  notice.firstElementChild.textContent =
    problem + (chooser.hidden ? "" : ` Choose ${playing.file.choices[0].name} here; it stays on this computer.`);
}

// The digest of `identify` in recordings/identity.py: the size, and bytes from all over the file.
async function identify(file) {
  const BLOCKS = 8, BYTES = 16384, parts = [String(file.size)];
  for (let index = 0; index < BLOCKS; index++) {
    const start = Math.floor((Math.max(file.size - BYTES, 0) * index) / (BLOCKS - 1));
    parts.push(file.slice(start, start + BYTES));
  }
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await new Blob(parts).arrayBuffer()));
  return Array.from(digest.slice(0, 10), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// A blob only refers to its parts, so this copies nothing.
function withZeros(file, holes) {
  const zeros = new Blob([new Uint8Array(1 << 20)]), parts = [];
  let position = 0;
  for (const [start, end] of holes) {
    parts.push(file.slice(position, start));
    for (let at = start; at < end; at += zeros.size) parts.push(zeros.slice(0, end - at));
    position = end;
  }
  return new Blob([...parts, file.slice(position)], { type: file.type });
}

// Any other file might be another family's, or hold the excluded stretches at other times.
chooser.onchange = async () => {
  const [chosen] = chooser.files, { file } = playing;
  chooser.value = "";
  if (!chosen) return;
  const content = await identify(chosen), choice = file.choices.find((own) => own.content === content);
  if (!choice) return askForAudio(`${chosen.name} is not the file that this page was made from, so it is not played.`);
  file.url = URL.createObjectURL(withZeros(chosen, choice.holes));
  chooser.blur();
  loadAndPlay();
};

function showPlayState() {
  byId("play").textContent = audio.paused ? "Play" : "Pause";
}

audio.onerror = () => askForAudio();
audio.onloadedmetadata = seekAndPlay;
audio.ontimeupdate = watchForEnd;
audio.onended = playNextPiece;
audio.onplay = audio.onpause = showPlayState;
audio.addEventListener("playing", watchForEnd);
