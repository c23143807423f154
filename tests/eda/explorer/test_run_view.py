import re

from browsing import expect, press, tab_to


def test_the_python_shown_repeats_each_run(explorer):
    press(explorer, "Run", "tab")
    explorer.get_by_label("Problem", exact=True).fill("trap:4x5")
    explorer.get_by_label("Generations").fill("6")
    explorer.get_by_label("Population").first.fill("400")
    explorer.get_by_label("Population").last.fill("40")
    explorer.get_by_label("Model").last.select_option(label="tree")
    tab_to(explorer, explorer.get_by_role("button", name="Run"))
    explorer.keyboard.press("Enter")
    outcomes = explorer.get_by_text(re.compile("^It (ran|reached|converged)"))
    expect(outcomes).to_have_count(2)
    for side, outcome in zip("AB", outcomes.all(), strict=True):
        names = {}
        exec(explorer.get_by_label(f"Python for {side}").inner_text(), names)
        result = names["result"]
        expect(outcome).to_contain_text(f"{result.value:g} after {result.evaluations:,} eval")
        links = f"best {result.value:g}, {result.network.number_of_edges()} links"
        expect(explorer.locator(".structures")).to_contain_text(links)
    explorer.get_by_label("Generation", exact=True).fill("0")
    expect(explorer.get_by_text("no model yet")).to_have_count(2)

    explorer.get_by_label("Problem", exact=True).fill("trapp:4x5")
    press(explorer, "Run")
    expect(explorer.get_by_role("alert").first).to_contain_text("unknown problem 'trapp'")
    explorer.get_by_label("Problem", exact=True).fill("trap:4x5")
    explorer.get_by_label("Most parents").first.fill("")
    press(explorer, "Run")
    expect(explorer.get_by_role("alert")).to_have_text(
        "“Most parents” is empty; it must be a whole number of at least 0."
    )


def test_a_run_stopped_at_its_start_says_so(explorer):
    unanswered = []
    explorer.route("**/api/run", lambda route: unanswered.append(route))
    press(explorer, "Run", "tab")
    expect(explorer.get_by_text("Starting…")).to_have_count(2)
    press(explorer, "Stop")
    expect(explorer.get_by_text("Stopped before the first generation.")).to_have_count(2)
