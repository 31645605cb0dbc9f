"""Lesson 18."""

from voomkit.course.exercises import Answer


def expected_hits() -> Answer:
    """600 hits among 12,000 tested genes, and a set with 80 of its 120 genes tested."""
    mistakes = {
        6: "Only the set's 80 tested genes could have been hits.",
        2.4: "Only the 12,000 tested genes could have been hits.",
        3.6: "Count only tested genes, both in the set and in the background.",
        0.05: "That is the chance for one gene; multiply it by the size of the set.",
    }
    hint = "multiply the set's tested genes by the fraction of tested genes that are hits."
    return Answer(4.0, hint, mistakes)


def enrichment_score() -> Answer:
    """Of ten genes, the set has the first, second and sixth, with t of 5, 3 and 2."""
    mistakes = {
        0.5: "The sum goes on rising at the second gene.",
        2 / 3: "The steps up are not equal: each is in proportion to the gene's t.",
        1 - 3 / 7: "That is the height at the set's last gene. The sum was higher before.",
    }
    return Answer(0.8, "find the highest point of the sum, which is before it first steps down.", mistakes)


def independent_genes() -> Answer:
    """A set of 101 genes with a correlation of 0.05."""
    mistakes = {
        6: "That is the factor by which the variance grows; divide the number of genes by it.",
        101: "That would be right with no correlation.",
        101 / 5: "The factor starts at 1, for the variance that independent genes would have.",
    }
    return Answer(101 / 6, "the variance grows by the factor 1 + (m - 1) x 0.05, with m = 101.", mistakes)
