"use strict";
// The list of contents. The page reads well without any script.
for (const section of document.querySelectorAll("section")) {
  const link = document.createElement("a");
  link.href = `#${section.id}`;
  link.textContent = section.querySelector("h2").textContent;
  document.querySelector("nav").append(link);
}
