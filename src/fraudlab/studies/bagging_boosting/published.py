"""The paper's design and results."""

from dataclasses import dataclass

MODELS = ("gbm", "rf")
SAMPLINGS = (
    *("ros", "smote", "adasyn", "rus", "enn", "tomek", "oss", "ncr", "cnn"),
    *("smote_tomek", "smote_enn"),
)
SELECTIONS = ("cst", "relief", "hcs", "rfe", "gbmvi", "rfvi", "gen")
ORDERS = ("select_first", "sample_first")  # of stages 4 and 5
STAGES = (1, 2, 3, 4, 5)

_MIXED_CASE_LABELS = {
    "tomek": "Tomek",
    "smote_tomek": "SMOTE-Tomek",
    "smote_enn": "SMOTE-ENN",
    "relief": "Relief",
}


def format_option(option: str) -> str:
    """Return the paper's label of a config option, such as "NCR" for "ncr"."""
    return _MIXED_CASE_LABELS.get(option, option.upper())


@dataclass(frozen=True)
class Technique:
    """One row of Table 6, as options of the config keys of the same names.

    Attributes:
        model: One of `MODELS`.
        sampling: One of `SAMPLINGS`, or "none".
        selection: One of `SELECTIONS`, or "none".
        order: One of `ORDERS`. It applies only with both a resampler and a selector.
    """

    model: str
    sampling: str = "none"
    selection: str = "none"
    order: str = "sample_first"

    @property
    def stage_number(self) -> int:
        """1: the model alone; 2: resampling; 3: selection; 4 and 5: both, in either order."""
        if self.selection == "none":
            return 1 if self.sampling == "none" else 2
        return 3 if self.sampling == "none" else 4 + ORDERS.index(self.order)

    @property
    def baseline_technique(self) -> "Technique":
        """The same model without resampling or selection."""
        return Technique(self.model)

    def __str__(self) -> str:
        steps = [step for step in (self.sampling, self.selection) if step != "none"]
        if self.order == "select_first":
            steps.reverse()
        return "+".join(map(format_option, [self.model, *steps]))


STAGE_4 = Technique("gbm", "ncr", "gbmvi", "select_first")
STAGE_5 = Technique("gbm", "ncr", "gbmvi", "sample_first")

# By sampling and selection: AUROC and AUPRC with GBM, then both with RF.
_STAGE_1_TO_3_METRICS = {
    ("none", "none"): (0.8317, 0.2359, 0.8149, 0.2077),
    ("ros", "none"): (0.8376, 0.2453, 0.8346, 0.2167),
    ("smote", "none"): (0.8193, 0.2159, 0.8164, 0.2115),
    ("adasyn", "none"): (0.8205, 0.2242, 0.8133, 0.1687),
    ("rus", "none"): (0.8225, 0.1719, 0.7987, 0.1402),
    ("enn", "none"): (0.8386, 0.2477, 0.8122, 0.1747),
    ("tomek", "none"): (0.8377, 0.2374, 0.8228, 0.2490),
    ("oss", "none"): (0.8418, 0.2647, 0.8241, 0.2037),
    ("ncr", "none"): (0.8454, 0.2737, 0.8180, 0.2073),
    ("cnn", "none"): (0.8388, 0.2519, 0.8347, 0.2553),
    ("smote_tomek", "none"): (0.8206, 0.1941, 0.8173, 0.2039),
    ("smote_enn", "none"): (0.8212, 0.1909, 0.8029, 0.1588),
    ("none", "cst"): (0.8337, 0.2360, 0.8250, 0.2398),
    ("none", "relief"): (0.8423, 0.2545, 0.8211, 0.2457),
    ("none", "hcs"): (0.8384, 0.2404, 0.8416, 0.2501),
    ("none", "rfe"): (0.8360, 0.2491, 0.8227, 0.2468),
    ("none", "gbmvi"): (0.8475, 0.2871, 0.8225, 0.2284),
    ("none", "rfvi"): (0.8417, 0.2660, 0.8312, 0.2436),
    ("none", "gen"): (0.8373, 0.2622, 0.8212, 0.2238),
}
TABLE_6 = {
    Technique(model, *steps): {"auroc": metrics[2 * index], "auprc": metrics[2 * index + 1]}
    for index, model in enumerate(MODELS)
    for steps, metrics in _STAGE_1_TO_3_METRICS.items()
} | {STAGE_4: {"auroc": 0.8602, "auprc": 0.2983}, STAGE_5: {"auroc": 0.8955, "auprc": 0.3322}}

# Prior work on the same dataset: the authors, their best model and its AUROC.
TABLE_7 = (
    ("Kate, Ravi and Gangwar 2022", "CTGAN+OCSVM+RF", 0.773),
    ("Caruana and Grech 2021", "Neural networks", 0.866),
    ("Nian et al. 2016", "RF", 0.83),
    ("Sundarkumar and Ravi 2015", "SVM", 0.7514),
    ("Sundarkumar et al. 2016", "Decision tree", 0.7605),
    ("Farquad, Ravi and Bapi Raju 2012", "ALBA", 0.7213),
    ("Vasu and Ravi 2011", "kRNN+k-means+MLP", 0.7235),
    ("Salmi and Atif 2022", "SMOTE+RF", 0.77),
    ("Xu et al. 2023", "DBDT-Com", 0.8124),
)
