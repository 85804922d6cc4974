import Sortable from "sortablejs";
import { mount } from "./save.js";

const list = mount(() => [...list.children].map((item) => item.textContent));
list.innerHTML = ["Rope", "Tar", "Oars", "Sail"].map((name) => `<div style="padding: 10px">${name}</div>`).join("");
Sortable.create(list, { forceFallback: location.search === "?pointer" });
