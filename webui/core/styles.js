// A module brings its own style sheet, and a page is shown once all sheets have come.

/** @type {Promise<unknown>[]} */
const arrivals = [];

/** Link the `.css` file beside a module. @param {string} moduleUrl its `import.meta.url` */
export function useStyles(moduleUrl) {
  const sheet = document.createElement("link");
  sheet.rel = "stylesheet";
  sheet.href = moduleUrl.replace(/\.js$/, ".css");
  arrivals.push(
    new Promise((settle) => {
      sheet.onload = sheet.onerror = settle;
    }),
  );
  document.head.append(sheet);
}

export function stylesLoaded() {
  return Promise.all(arrivals);
}
