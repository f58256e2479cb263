"use strict";
document.getElementById("demand").addEventListener("input", (event) => {
  const demand = event.target.valueAsNumber;
  const wanted = `${demand.toLocaleString("en")} tasks an hour`;
  for (const answer of document.querySelectorAll(".met[data-curve]")) {
    const rows = document.querySelectorAll(`#figures-${answer.dataset.curve} [data-mean]`);
    const row = [...rows].find((row) => Number(row.dataset.mean) >= demand);
    answer.textContent = !(demand > 0) ? ""
      : row ? `The smallest fleet tried that meets ${wanted} has ${row.cells[0].textContent} robots, and does ${row.cells[1].textContent}.`
      : `No fleet tried meets ${wanted}.`;
  }
});
for (const link of document.querySelectorAll("[data-at]")) {
  link.addEventListener("click", () => {
    const map = document.querySelector(`${link.getAttribute("href")} .map`);
    const [x, y] = link.dataset.at.split(" ").map(Number);
    const [, , width, height] = map.dataset.whole.split(" ").map((side) => side / 3);
    map.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
    map.classList.add("zoomed");
  });
}
for (const map of document.querySelectorAll(".map")) {
  map.addEventListener("click", () => {
    map.setAttribute("viewBox", map.dataset.whole);
    map.classList.remove("zoomed");
  });
}
