// A map model's markers, on Leaflet. Nothing is loaded from elsewhere until the user names a tile server.
import { curl, get, getRows, path } from "./api.js";
import { el, fill } from "./dom.js";
import { counted, show } from "./format.js";
import { card, curlBox, failure, field, load, stack, tableOf } from "./widgets.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./model.js").Model} Model */

/** Leaflet's tiles are half as large as those that the model's zooms count in. */
const ZOOM_OFFSET = 1;

/** Leaflet would take a string for markup, so it only ever gets nodes. @param {Row} properties @param {import("leaflet").LatLng} place */
function markerFor(properties, place) {
  const size = properties.cluster ? 26 + 6 * Math.log10(properties.point_count) : 14;
  const html = el("span", "", properties.point_count_abbreviated);
  const icon = L.divIcon({
    html,
    className: properties.cluster ? "marker" : "marker single",
    iconSize: [size, size],
  });
  return L.marker(place, {
    icon,
    title: properties.cluster ? counted(properties.point_count, "place") : show(properties),
  });
}

/** @param {import("leaflet").Map} map */
function tileField(map) {
  const layer = L.tileLayer("", { maxZoom: 24, maxNativeZoom: 19 });
  const input = el("input", { type: "url", placeholder: "https://tiles.example/{z}/{x}/{y}.png" });
  input.onchange = () => (input.value ? layer.setUrl(input.value).addTo(map) : layer.remove());
  return field("Background tiles", input, "Optional. Your browser fetches them from that HTTPS address.");
}

/** @param {Model} model */
export async function mapView(model) {
  const canvas = el("div", "map");
  const details = stack();
  const map = L.map(canvas, { attributionControl: false, maxZoom: 24, zoomSnap: 0.25 });
  const markers = L.layerGroup().addTo(map);
  const viewport = () =>
    model.url + path`/markers?bbox=${map.getBounds().toBBoxString()}&zoom=${map.getZoom() - ZOOM_OFFSET}`;

  /** @param {Row} properties @param {import("leaflet").LatLng} place */
  function open(properties, place) {
    if (!properties.cluster) fill(details, tableOf([properties]));
    else if (properties.expansion_zoom <= model.params.max_zoom)
      map.setView(place, properties.expansion_zoom + ZOOM_OFFSET);
    else
      load(
        details,
        getRows(`${model.url}/markers/${properties.cluster_id}/leaves?limit=20`).then((rows) =>
          tableOf(rows),
        ),
      );
  }
  async function refresh() {
    const asked = viewport();
    const collection = await get(asked);
    if (asked !== viewport()) return;
    markers.clearLayers().addLayer(
      L.geoJSON(collection, {
        pointToLayer: ({ properties }, place) =>
          markerFor(properties, place).on("click keypress", () => open(properties, place)),
      }),
    );
  }
  map.on("moveend", () => refresh().catch((error) => fill(details, failure(error))));

  // The map can be fitted only once it is on the page, and must be removed when it has left.
  const [west, south, east, north] = model.metrics.bounds;
  const watcher = new ResizeObserver(() => {
    if (canvas.isConnected) {
      map.invalidateSize().fitBounds(
        [
          [south, west],
          [north, east],
        ],
        { padding: [24, 24], maxZoom: 15 },
      );
    } else {
      watcher.disconnect();
      map.remove();
    }
  });
  watcher.observe(canvas);
  return card(
    counted(model.metrics.points, "place"),
    canvas,
    details,
    tileField(map),
    curlBox(() => curl(viewport())),
  );
}
