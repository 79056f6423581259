// Puts the live simulator under each paragraph that is just `rddlab NAME`. Nothing is fetched until it is asked for.

(() => {
  const site = new URL(`${path_to_root}../`, location.href);
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  for (const code of document.querySelectorAll("main p > code:only-child")) {
    const name = /^rddlab (\S*[/-]\S*)$/.exec(code.parentElement.textContent)?.[1];
    if (!name) continue;
    const href = `${site}#open=${name}`;
    const frame = make("iframe", { src: href, title: `rddlab: ${name}`, allow: "fullscreen; clipboard-write" });
    frame.onload = () => frame.focus({ preventScroll: true });
    const button = make("button", { textContent: "Run it here", ariaExpanded: "false" });
    const row = make("span", { className: "simulator" });
    button.onclick = () => {
      if (frame.isConnected) frame.remove();
      else code.parentElement.after(frame);
      button.textContent = frame.isConnected ? "Close it" : "Run it here";
      button.ariaExpanded = `${frame.isConnected}`;
      frame.scrollIntoView({ block: "center" });
    };
    row.append(button, make("a", { href, target: "_blank", textContent: "Open it in a tab" }));
    code.after(row);
  }
})();
