// The page loads these two as plain scripts.
declare const Chart: typeof import("chart.js").Chart;
declare const L: typeof import("leaflet");
