// Scroll each box of text to its first mark, once for each mark. If the address names a rollout,
// that rollout is brought onto the screen too.
if (!window.cotgraphMarks) {
    window.cotgraphMarks = new WeakSet()
    new MutationObserver(() => {
        for (const box of document.querySelectorAll(".cot.trace, .cot.reply")) {
            const mark = box.querySelector(".marked") ?? box.querySelector("mark")
            if (!mark || window.cotgraphMarks.has(mark)) continue
            window.cotgraphMarks.add(mark)
            box.scrollTop += mark.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3
            const address = new URLSearchParams(location.search)
            if (address.has("rollout") && !address.has("beside")) {
                setTimeout(() => mark.scrollIntoView({block: "center"}), 150)
            }
        }
    }).observe(document.body, {childList: true, subtree: true})
}
