// Draws each chart from the JSON inside it, once it is shown.
"use strict";

const style = getComputedStyle(document.body);
const colour = (name) => style.getPropertyValue(name);
const axis = {
  gridcolor: colour("--line"), zeroline: false, automargin: true, title: { standoff: 8 },
};
const template = {
  layout: {
    font: { family: style.fontFamily, size: 12, color: colour("--text") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 8, r: 16, t: 8, b: 8 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    hoverlabel: { namelength: -1 },
    // A finger on a chart should scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    xaxis: axis,
    yaxis: axis,
  },
};

function drawShown() {
  for (const source of document.querySelectorAll(".chart > script")) {
    const place = source.parentElement;
    if (place.closest("details:not([open])")) continue;
    const { data, layout } = JSON.parse(source.textContent);
    source.remove();
    Plotly.newPlot(place, data, { ...layout, template }, { displayModeBar: false, responsive: true });
  }
}

document.addEventListener("toggle", drawShown, true);
drawShown();
