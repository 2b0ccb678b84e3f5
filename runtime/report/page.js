
// The page can be read without this. It adds the filter, and opens the table that a link names.
const filter = document.querySelector("nav input");
const items = [...document.querySelectorAll(".item")].map((element) => ({
  element,
  text: [...(element.querySelector("summary") ?? element).children]
    .map((cell) => cell.textContent).join(" ").toLowerCase(),
}));

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const { element, text } of items) element.hidden = !words.every((w) => text.includes(w));
  for (const fold of document.querySelectorAll(".list > .more")) fold.open = words.length > 0;
  document.body.classList.toggle("filtered", words.length > 0);
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  const table = target?.closest(".item");
  if (!table) return;
  if (table.hidden) {
    filter.value = "";
    applyFilter();
  }
  for (let fold = table; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

filter.hidden = false;
filter.addEventListener("input", applyFilter);
addEventListener("click", (event) => reveal(event.target.closest("a")?.getAttribute("href") ?? ""));
reveal(location.hash);
