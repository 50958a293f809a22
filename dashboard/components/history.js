// Streamlit changes the query and then the path as two entries of the browser's history. Back would
// stop between them, on the old view with the new view's query. So the second replaces the first.
if (!window.cotgraphHistory) {
    window.cotgraphHistory = true
    const push = history.pushState.bind(history)
    let halfWay = false
    for (const name of ["pointerdown", "keydown", "popstate"]) {
        window.addEventListener(name, () => { halfWay = false }, true)
    }
    history.pushState = (state, unused, url) => {
        const staysInView = new URL(url, location.href).pathname === location.pathname
        halfWay ? history.replaceState(state, unused, url) : push(state, unused, url)
        halfWay = staysInView
    }
}
