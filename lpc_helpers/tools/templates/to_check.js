// The checking page. Users' text enters it only through textContent, so it never becomes markup.

const sheet = JSON.parse(document.getElementById("sheet").textContent);
const element = (id) => document.getElementById(id);
const [verdictColumn, noteColumn] = ["verdict", "check note"].map((name) =>
  sheet.columns.indexOf(name),
);
const LONGEST_PAUSE = 5 * 60 * 1000;
const LISTED_CHOICES = 9;

// ---- The answers so far. Each has its own entry in storage, so two tabs do not undo each other.

const prefix = `lpc-check ${sheet.id} `;
const answers = new Map();
let changes = { made: 0, saved: 0 };
let isStored = true;

function store(name, value) {
  try {
    localStorage.setItem(prefix + name, JSON.stringify(value));
  } catch {
    isStored = false;
  }
}

function restore() {
  try {
    for (const key of Object.keys(localStorage).filter((each) => each.startsWith(prefix))) {
      const [name, value] = [key.slice(prefix.length), JSON.parse(localStorage.getItem(key))];
      if (name === "changes") changes = value;
      else answers.set(Number(name), value);
    }
  } catch {
    isStored = false;
  }
}

function change(row, parts) {
  answers.set(row, { ...answers.get(row), ...parts });
  store(row, answers.get(row));
  changes.made += 1;
  store("changes", changes);
}

const verdictOf = (row) => answers.get(row)?.verdict ?? "";
const noteOf = (row) => answers.get(row)?.note ?? sheet.rows[row][noteColumn];
const currentRow = () => sheet.toDo.find((row) => !verdictOf(row));
const isUnsaved = () => changes.made > changes.saved;

function answeredInTurn() {
  return sheet.toDo.filter(verdictOf).sort((a, b) => answers.get(a).time - answers.get(b).time);
}

function give(verdict) {
  if (currentRow() === undefined) return;
  change(currentRow(), { verdict, time: Date.now() });
  showRow();
}

function undo() {
  const row = answeredInTurn().at(-1);
  if (row === undefined) return;
  change(row, { verdict: "" });
  showRow();
}

// ---- What is shown.

function make(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function cellContent(name, text) {
  if (Object.hasOwn(sheet.images, text)) {
    // The path stays hidden if the image shows, since a folder's name often gives the label away.
    const image = make("img", "", { alt: `The image in ${name}`, src: sheet.images[text] });
    image.addEventListener("error", () => image.replaceWith(`The image ${text} cannot be opened.`));
    return image;
  }
  if (/^https?:\/\/\S+$/i.test(text)) {
    return make("a", text, { href: text, target: "_blank", rel: "noopener noreferrer" });
  }
  return text;
}

function showRow() {
  const row = currentRow();
  const isFinished = row === undefined;
  const filled = isFinished ? [] : sheet.shown.filter((column) => sheet.rows[row][column]);
  element("row").replaceChildren();
  for (const column of filled) {
    const [name, value] = [sheet.columns[column], make("dd", "", { dir: "auto" })];
    value.append(cellContent(name, sheet.rows[row][column]));
    element("row").append(make("dt", name), value);
  }
  element("finished").hidden = !isFinished;
  element("answers").hidden = element("unclear").disabled = isFinished;
  element("note").value = isFinished ? "" : noteOf(row);
  element("entry").value = element("problem").textContent = "";
  if (isSearched) showChoices();
  showProgress();
  if (isFinished) element("save").focus();
  else if (isTyped) element("entry").focus();
  else document.activeElement?.blur();
  scrollTo(0, 0);
}

function timeLeft(done) {
  const times = done.slice(-31).map((row) => answers.get(row).time);
  const gaps = times.slice(1).map((time, place) => time - times[place]);
  const working = gaps.filter((gap) => gap < LONGEST_PAUSE);
  const left = sheet.toDo.length - done.length;
  if (working.length < 3 || !left) return "";
  const minutes = Math.ceil((left * working.reduce((a, b) => a + b)) / working.length / 60000);
  return minutes > 1 ? ` About ${minutes} minutes left.` : " About a minute left.";
}

function showProgress() {
  const done = answeredInTurn();
  Object.assign(element("bar"), { max: sheet.toDo.length || 1, value: done.length });
  element("progress").textContent =
    `${done.length} of ${sheet.toDo.length} checked.${timeLeft(done)}`;
  element("undo").disabled = !done.length;
  let state = changes.saved ? "Your verdicts are saved to a file." : "";
  if (isUnsaved()) state = "Your verdicts are kept in this browser, but not yet saved to a file.";
  if (isUnsaved() && !isStored)
    state = "This browser cannot keep your verdicts. Save before you close it.";
  element("unsaved").textContent = state;
  element("unsaved").classList.toggle("warning", isUnsaved());
  element("after").hidden = !changes.saved || isUnsaved();
}

// ---- Ways to answer: a key for each choice, a search among many classes, or a typed score.

const areDigits = sheet.choices.every((choice) => /^\d$/.test(choice));
const isSearched = !sheet.scale && !areDigits && sheet.choices.length > LISTED_CHOICES;
const isTyped = isSearched || Boolean(sheet.scale && !(areDigits && sheet.choices.length > 2));
const keys = isTyped
  ? []
  : sheet.choices.map((choice, place) => (areDigits ? choice : `${place + 1}`));
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

function matches() {
  const typed = folded(element("entry").value);
  const rank = (choice) =>
    folded(choice) === typed ? 0 : folded(choice).startsWith(typed) ? 1 : 2;
  const found = sheet.choices.filter((choice) => folded(choice).includes(typed));
  return found.sort((a, b) => rank(a) - rank(b)).slice(0, LISTED_CHOICES);
}

function showChoices() {
  const buttons = (isSearched ? matches() : sheet.choices).map((choice, place) => {
    const button = make("button", choice, { type: "button" });
    button.classList.toggle("first", isSearched && !place && element("entry").value !== "");
    if (keys[place]) button.setAttribute("aria-keyshortcuts", keys[place]);
    if (keys[place] && !areDigits)
      button.append(" ", make("kbd", keys[place], { ariaHidden: "true" }));
    button.addEventListener("click", () => give(choice));
    return button;
  });
  element("choices").replaceChildren(...buttons);
}

function giveTyped() {
  const typed = element("entry").value.trim();
  if (!typed) return;
  if (isSearched) {
    if (matches().length) give(matches()[0]);
    else element("problem").textContent = "No class matches that.";
    return;
  }
  const [lowest, highest] = sheet.scale;
  // On a scale that reaches a thousand, a comma might group digits.
  const score = Number(highest < 1000 ? typed.replace(",", ".") : typed);
  if (lowest <= score && score <= highest) give(`${score}`);
  else element("problem").textContent = `Type a score from ${lowest} to ${highest}.`;
}

function onKey(event) {
  const field = event.target.closest("input");
  const isControl = event.ctrlKey || event.metaKey;
  const actions = { "?": () => give(sheet.cannotTell) };
  if (field === element("note")) {
    if (!["Enter", "Escape"].includes(event.key)) return;
    if (isTyped) element("entry").focus();
    else field.blur();
    return;
  }
  if (field?.value || event.altKey) return;
  if (!field || !isSearched) Object.assign(actions, { u: undo, n: () => element("note").focus() });
  if (!field)
    for (const [place, key] of keys.entries()) actions[key] = () => give(sheet.choices[place]);
  const action = isControl ? { z: undo }[event.key] : actions[event.key];
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not answer rows that nobody has read.
  if (!event.repeat) action();
}

// ---- Saving.

function asCsv(text) {
  // An apostrophe keeps a spreadsheet from running the cell as a formula.
  const isFormula = /^\s*[=+\-@]/.test(text) && !/^[-+][.,]?\d[\d.,]*(e[-+]?\d+)?%?$/i.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function save() {
  const lines = sheet.rows.map((cells, row) =>
    cells.with(verdictColumn, verdictOf(row) || cells[verdictColumn]).with(noteColumn, noteOf(row)),
  );
  const text = [sheet.columns, ...lines]
    .map((cells) => `${cells.map(asCsv).join(",")}\r\n`)
    .join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  make("a", "", { href, download: sheet.file }).click();
  changes.saved = changes.made += 1;
  store("changes", changes);
  showProgress();
  element("after").scrollIntoView({ block: "center" });
}

// ---- Start.

element("typed").hidden = !(isSearched || sheet.scale);
element("entry-label").textContent = sheet.scale ? `Score, ${sheet.scale.join(" to ")}` : "Class";
element("entry").inputMode = sheet.scale?.[0] >= 0 ? "decimal" : "text";
element("entry").addEventListener("input", () => isSearched && showChoices());
element("typed").addEventListener("submit", (event) => {
  event.preventDefault();
  giveTyped();
});
element("note").addEventListener("input", (event) => {
  change(currentRow(), { note: event.target.value });
  showProgress();
});
if (isSearched) {
  element("undo-key").textContent = "Ctrl+Z";
  document.querySelector("[for=note] kbd").remove();
}
element("unclear").addEventListener("click", () => give(sheet.cannotTell));
element("undo").addEventListener("click", undo);
element("save").addEventListener("click", save);
addEventListener("keydown", onKey);
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
addEventListener("storage", (event) => {
  if (!event.key?.startsWith(prefix)) return;
  restore();
  showRow();
});
restore();
showChoices();
showRow();
