// A plain script, so that the chosen theme is in place before the first paint.
(() => {
  const root = document.documentElement;
  const chosen = localStorage.getItem("scheduler-theme");
  if (chosen) root.dataset.theme = chosen;

  document.addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const dark = root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("scheduler-theme", root.dataset.theme);
  });
})();
