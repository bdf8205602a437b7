"""Train the default model by its recipe, and replace the package's copy of its weights."""

from common import data_folder

from sklearn_ssp.datasets import load_dataset
from sklearn_ssp.models import make_recipe
from sklearn_ssp.models.archive import write_archive
from sklearn_ssp.models.loading import archive_path


def main():
    data = data_folder(__doc__)
    X, y = load_dataset(data / "train_labels.jsonl.gz", data / "train_pairs.jsonl.gz")
    write_archive(make_recipe("default").fit(X, y), archive_path("default"))


if __name__ == "__main__":
    main()
