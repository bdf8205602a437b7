"""Compare int8 with float32. The slower a model, the smaller its sample of the test sets."""

from common import model_parser, print_table

from sklearn_ssp import load_model, metrics

EVERY = {"esm2-8m": 2, "esm2-35m": 4, "esm2-150m": 8, "esm2-650m": 24}


def main():
    arguments, rows = model_parser(__doc__, EVERY).parse_args(), []
    for name in arguments.models:
        rows.append([f"`{name}`", f"{1 / EVERY[name]:.0%}"])
        for title, score in (("cb513", metrics.q3_score), ("betasheet916", metrics.pair_f1_score)):
            X, y = (column[:: EVERY[name]] for column in arguments.data.load(title))
            models = (
                load_model(name, precision="int8", cache=arguments.cache),
                load_model(name, precision="float32"),
            )
            rows[-1] += (f"{100 * score(y, one.predict(X)):.2f}" for one in models)
    scores = ["CB513 Q3", "BetaSheet916 F1"]
    titles = [f"{score}, {precision}" for score in scores for precision in ("int8", "float32")]
    print_table(["precision", "share of the chains", *titles], rows)


if __name__ == "__main__":
    main()
