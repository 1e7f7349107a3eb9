//! Tables, verdicts, plots, comparisons and exports, from records alone.
