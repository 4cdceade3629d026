// Shows the rows that hold every word typed. Without scripts the box stays hidden and the table whole.
const box = document.getElementById("search");
const rows = [...document.querySelectorAll("#others tbody tr")];
const texts = rows.map((row) => row.textContent.toLowerCase());
box.hidden = false;
box.addEventListener("input", () => {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  rows.forEach((row, at) => (row.hidden = !words.every((word) => texts[at].includes(word))));
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("found").textContent = words.length ? `${shown} of ${rows.length}` : "";
});
