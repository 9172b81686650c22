"use strict";
(() => {
  const every = 2000;
  const button = document.getElementById("live");
  let paused = false;

  const show = (state) => {
    button.className = state.toLowerCase();
    button.textContent = state;
  };

  // The server renders everything. This only swaps in its latest page, so no key passes through a script.
  const update = async () => {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(30000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const parts = [...document.querySelectorAll("[data-live]")].map((old) => [old, page.getElementById(old.id)]);
    if (!response.ok || parts.some(([, fresh]) => !fresh)) throw new Error(response.statusText);
    if (paused) return;
    for (const [old, fresh] of parts) {
      if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
    }
  };

  const tick = async () => {
    // Someone who has selected a key is about to copy it.
    if (!paused && !document.hidden && getSelection().isCollapsed) {
      const state = await update().then(() => "Live", () => "Disconnected");
      if (!paused) show(state);
    }
    setTimeout(tick, every);
  };

  button.addEventListener("click", () => {
    paused = !paused;
    show(paused ? "Paused" : "Live");
  });
  button.hidden = false;
  setTimeout(tick, every);
})();
