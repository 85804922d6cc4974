// Pictures that came inside a reply. They are drawn from their bytes, so the page's policy need allow no image source.
import { h, notice } from "./dom.js";
import { t } from "./language.js";

export const picturesView = (images = []) => images.map(picture);

function picture({ mimeType, data, width, height, page }) {
  const caption = [page && t("page", page), `${width} × ${height}`].filter(Boolean).join(" · ");
  if (!data) return notice("neutral", t("imageNotKept", caption));
  const canvas = h("canvas", { width, height, role: "img", "aria-label": caption });
  const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
  createImageBitmap(new Blob([bytes], { type: mimeType })).then((bitmap) =>
    canvas.getContext("2d").drawImage(bitmap, 0, 0, width, height),
  );
  return h("figure.picture", {}, canvas, h("figcaption.muted", {}, caption));
}
