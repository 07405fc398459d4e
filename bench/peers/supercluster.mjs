// Indexes places.bin, pairs of 32-bit longitudes and latitudes, and prints the seconds and the peak bytes.
import { readFileSync } from "node:fs";
import Supercluster from "supercluster";

const degrees = new Float32Array(new Uint8Array(readFileSync("places.bin")).buffer);
const points = Array.from({ length: degrees.length / 2 }, (_, i) => ({
  properties: {},
  geometry: { coordinates: [degrees[2 * i], degrees[2 * i + 1]] },
}));
const start = performance.now();
new Supercluster({ radius: 40, maxZoom: 16 }).load(points);
process.stdout.write(`${(performance.now() - start) / 1000} ${process.resourceUsage().maxRSS * 1024}`);
