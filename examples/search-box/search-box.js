// A search box that asks `ngramdb serve` for suggestions. The form names the server and the model.

const form = document.querySelector("form");
const box = document.getElementById("query");
const list = document.getElementById("suggestions");
const status = document.getElementById("status");

// Answers can arrive out of order. Each action takes a turn, and the answer to an older is dropped.
let turn = 0;
// The place of the highlighted suggestion, or -1 for none.
let active = -1;
// The text that the listed suggestions are for.
let suggestedFor = "";

/** The rows that the server gives for a command. */
async function ask(command, options) {
  const response = await fetch(`${form.dataset.server}/api/${command}`, {
    method: "POST",
    body: JSON.stringify({ corpus: form.dataset.model, partial: true, ...options }),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Ask, and `use` the rows unless the user has moved on. The box still works if that fails. */
async function askInTurn(command, options, use) {
  const own = ++turn;
  try {
    const rows = await ask(command, options);
    if (own === turn) use(rows);
  } catch (error) {
    if (own !== turn) return;
    show([]);
    status.textContent = `No suggestions: ${error.message}`;
  }
}

function suggest() {
  const typed = box.value;
  highlight(-1);
  askInTurn("complete", { typed, words: 3, limit: 5 }, (rows) => {
    suggestedFor = typed;
    show(rows.map((row) => row.completion));
    status.textContent = rows.length === 1 ? "1 suggestion" : `${rows.length} suggestions`;
  });
}

/** Put a suggestion into the box. The server knows which letters it takes the place of. */
function take(option) {
  show([]);
  askInTurn("completed", { typed: suggestedFor, completion: option.textContent }, ([row]) => {
    box.value = row.text;
    status.textContent = "";
  });
}

function show(completions) {
  const options = completions.map((completion, place) => {
    const option = document.createElement("div");
    option.id = `suggestion-${place}`;
    option.setAttribute("role", "option");
    option.textContent = completion; // Never innerHTML: anyone can put markup into a query log.
    option.addEventListener("click", () => take(option));
    return option;
  });
  list.replaceChildren(...options);
  list.hidden = options.length === 0;
  box.setAttribute("aria-expanded", String(!list.hidden));
  highlight(-1);
}

function highlight(place) {
  active = place;
  for (const option of list.children) {
    option.setAttribute("aria-selected", String(option === list.children[place]));
  }
  if (place < 0) box.removeAttribute("aria-activedescendant");
  else box.setAttribute("aria-activedescendant", list.children[place].id);
}

function close() {
  turn++;
  show([]);
  status.textContent = "";
}

box.addEventListener("keydown", (event) => {
  if (event.isComposing) return; // These keys belong to the input method.
  const count = list.children.length;
  if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    event.preventDefault();
    if (count === 0) suggest();
    else if (event.key === "ArrowDown") highlight((active + 1) % count);
    else highlight(active <= 0 ? count - 1 : active - 1);
  } else if (event.key === "Enter" && active >= 0) {
    event.preventDefault();
    take(list.children[active]);
  } else if (event.key === "Escape") {
    close();
  }
});
box.addEventListener("input", suggest);
box.addEventListener("blur", close);
// A click on the list must leave the focus in the box.
list.addEventListener("mousedown", (event) => event.preventDefault());

form.addEventListener("submit", (event) => {
  event.preventDefault(); // A real page would send the form to its search engine.
  close();
  status.textContent = `You searched for: ${box.value.trim()}`;
});
