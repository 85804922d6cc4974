// Adds a Save button, which sends what the application holds, and returns the element to draw in.
export function mount(state) {
  const button = Object.assign(document.createElement("button"), { textContent: "Save" });
  button.onclick = () => fetch("/save", { method: "POST", body: JSON.stringify(state()) });
  const root = document.createElement("div");
  document.body.append(root, button);
  return root;
}

// As many lines of code as the page's URL asks for.
export const code = Array.from({ length: location.search.slice(1) }, (_, at) => `let depth${at + 1} = sound(${at + 1});`).join("\n");
