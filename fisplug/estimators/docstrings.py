"""The parts of the docstring that the classifier and the regressor share."""

PARAMETERS_DOC = """
    Parameters
    ----------
    preset : str or Preset, default="auto"
        The parts and the training protocol. `fisplug list` shows the choices.
    membership, tnorm, defuzzifier, consequent, rule_base, init, loss, optimizer, scaling : \
str or component, default=None
        A registered name or an instance. Here and down to `rule_zeta`, None means as
        the preset says. `set_params(membership__k=10)` changes one field of a part.
    n_sets : int, default=None
        Fuzzy sets per feature. This and `membership` also take a list with an entry for each
        column, or a dict by column name or index.
    solver : {"gradient", "least_squares", "discriminant"}, default=None
        How the consequents are found: by gradient steps, by ridge regression, or by that and a
        logistic mix of a classifier's outputs. The last two alternate with gradient steps if the
        antecedents train.
    learning_rate : float, default=None
        Used as given, whereas a preset's own rate is lowered if training could diverge at it.
    epochs : int, default=None
        Passes over the training rows.
    batch_size : int or "full", default=None
        Rows per step. Mini-batches are shuffled every epoch.
    weight_decay : float, default=None
        Adds this times half the consequents' squared weights to the mean loss. Where no value is
        set, least squares chooses one by leave-one-out error.
    train_antecedents : bool, default=None
        If False, only the consequents train.
    early_stopping : bool, default=None
        Whether to hold out `validation_fraction` of the rows, stop after `patience` epochs
        without a lower loss on them, and keep the best epoch's model.
    validation_fraction : float, default=None
    patience : int, default=None
    uniform_penalty : float, default=None
        The strength of uniform regularisation, which evens out the rules' mean weights.
    drop_rule : float, default=None
        The chance that a rule is left out for a row, in training only.
    batch_norm : bool, default=None
        Whether the consequents' inputs are batch-normalised in training.
    gate : str or Gate, default=None
        For a preset without gates, this adds a first phase that selects features.
    feature_zeta, rule_zeta : float or list of float, default=None
        Gates above max - zeta (max - min) survive, so a larger zeta keeps more. Of several
        values, the one with the lowest leave-one-out error is taken.
    callback : callable, default=None
        Called after each epoch with an object that has `number`, `loss` and `validation_loss`.
        A true result stops the training.
    warm_start : bool, default=False
        Whether `fit` goes on from the fitted model, with its scaling and structure.
    backend : str or Backend, default=None
        "numpy" or "torch"; None follows X. Results come back in X's array type either way.
    device : str, default=None
        "cpu", "cuda" or "cuda:N"; None follows X.
    dtype : {"float32", "float64"}, default=None
        None is float32 for float32 input, and float64 for any other.
    random_state : int, RandomState or None, default=None
        Seeds k-means, mini-batches and any drawing of rows.
    verbose : bool, default=False
        Whether to show a progress bar.
    n_jobs : int, default=None
        Threads within one call; results do not depend on it. None uses as many as the array
        library would, which inside a joblib worker is that worker's share.
"""
ATTRIBUTES_DOC = """
    loss_curve_ : list of float
        The training loss before each epoch's update.
    validation_curve_ : list of float
        With early stopping, the loss on the held-out rows after each epoch's update.
    phases_ : tuple
        For each phase before the last: its `loss_curve`, `gates`, and the `features` and `rules`
        that it kept. The other attributes describe the last phase.
    n_iter_ : int
        The number of epochs that ran.
    support_ : array of shape (n_columns,)
        Which columns the model reads: those that vary in training and survive any pruning.
    feature_importances_ : array of shape (n_columns,)
    n_rules_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only when fitted on a data frame with string column names.
"""
