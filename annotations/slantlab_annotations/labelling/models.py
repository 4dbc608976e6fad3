from datetime import timedelta

import msgspec
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article
from slantlab_annotations.predictions.packing import unpack
from slantlab_annotations.projects.models import Project
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml import document
from slantlab_ml.codebook.answers import as_named_now, prediction_as_named_now
from slantlab_ml.codebook.variables import Codebook


class Selection(models.TextChoices):
    MIXED = "mixed", "The model is unsure about this article, and has seen few like it"
    UNCERTAINTY = "uncertainty", "The model is least sure about this article"
    DISAGREEMENT = "disagreement", "Variants of the model disagree about this article"
    MACHINES = "machines", "The project's machines disagree about this article"
    RANDOM = "random", "Drawn at random"
    HELD_OUT = "held out"
    SAMPLE = "sample"
    ROUND = "round", "Part of a round"
    PRACTICE = "practice", "For practice; it does not count"
    GOLD = "gold"
    EDGE_CHECK = document.EDGE_CHECK


CHECKS = (Selection.PRACTICE, Selection.GOLD)  # of the person rather than of the article: they never become labels


class RoundKind(models.TextChoices):
    PILOT = "pilot", "Pilot: everyone labels every article"
    BATCH = "batch", "Batch: the articles are shared out"
    PRACTICE = "practice", "Practice: with feedback, and not counted"
    EDGES = "edges", "Edge checks: single questions about two events"


class Round(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=RoundKind)
    members = models.ManyToManyField(User, related_name="rounds")
    size = models.PositiveIntegerField(default=0)  # the articles, or the edge checks, that it began with
    closed = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="round_names_differ")]

    def __str__(self) -> str:
        return self.name


class Ticket(models.Model):
    """An article that was selected for labelling, with the conditions that hold for everyone who labels it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tickets", db_index=False)
    article = models.ForeignKey(Article, models.CASCADE, related_name="tickets")
    round = models.ForeignKey(Round, models.CASCADE, null=True, related_name="tickets")
    selected_by = models.CharField(max_length=20, choices=Selection)
    blind = models.BooleanField()
    by_lot = models.BooleanField(default=False)  # `blind` was left to chance alone
    wanted = models.PositiveSmallIntegerField()  # people
    done = models.BooleanField(default=False)
    stratum = models.TextField(default="")  # in the sample
    probability = models.FloatField(null=True)  # of being in it

    class Meta:
        indexes = [
            models.Index(fields=["project", "selected_by"], name="tickets_by_selection"),
            models.Index(fields=["project", "id"], condition=Q(done=False), name="open_tickets"),
        ]

    def __str__(self) -> str:
        return f"ticket for article {self.article_id}"


class Candidate(models.Model):
    """An article in the pool that the selection chooses from, as the serving version sees it."""

    article = models.OneToOneField(Article, models.CASCADE, primary_key=True, related_name="candidate")
    project = models.ForeignKey(Project, models.CASCADE, related_name="candidates", db_index=False)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="candidates")
    uncertainty = models.FloatField()
    disagreement = models.FloatField()
    vector = models.BinaryField()
    rank = models.PositiveIntegerField(null=True)
    reason = models.CharField(max_length=20, choices=Selection, default=Selection.RANDOM)

    class Meta:
        indexes = [models.Index(fields=["project", "rank"], name="candidates_in_order")]

    def __str__(self) -> str:
        return f"candidate article {self.article_id}"


class State(models.TextChoices):
    OPEN = "open"
    SUBMITTED = "submitted"
    REOPENED = "reopened"  # its sentences were changed after it was submitted
    SKIPPED = "skipped"


FINISHED = (State.SUBMITTED, State.REOPENED)
LEASE = timedelta(hours=2)  # how long work is held for someone after their last change


class Assignment(models.Model):
    """An article given to a person, with its own copy of the prediction, which no promotion changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="assignments", db_index=False)
    article = models.ForeignKey(Article, models.CASCADE, related_name="assignments", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="assignments", db_index=False)
    ticket = models.ForeignKey(Ticket, models.SET_NULL, null=True, related_name="assignments")
    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    selected_by = models.CharField(max_length=20, choices=Selection)
    blind = models.BooleanField()  # the prediction, if there is one, is kept from the person
    version = models.ForeignKey(ModelVersion, models.RESTRICT, null=True, related_name="assignments")
    prediction = models.BinaryField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    draft = models.JSONField(null=True)  # the latest `Draft`, submitted or not
    revision = models.PositiveIntegerField(default=0)  # counts saves
    submitted_revision = models.PositiveIntegerField(null=True)
    writer = models.CharField(max_length=40, default="")  # the tab that saved last, and which of its saves that was
    sequence = models.BigIntegerField(default=0)
    asked_under = models.PositiveIntegerField(default=0)  # the codebook's version when the person last finished it
    owed = ArrayField(models.TextField(), default=list)  # the variables that were added since, and wait for answers

    class Meta:
        constraints = [models.UniqueConstraint(fields=["article", "user"], name="nobody_gets_an_article_twice")]
        indexes = [models.Index(fields=["project", "user", "state"], name="assignments_by_person")]

    def __str__(self) -> str:
        return f"article {self.article_id} for {self.user}"

    @property
    def has_unsubmitted_changes(self) -> bool:
        return self.state == State.SUBMITTED and self.revision != self.submitted_revision

    @property
    def predicted(self) -> document.Prediction | None:
        return prediction_as_named_now(unpack(self.prediction), self.project.codebook) if self.prediction else None

    @property
    def shown(self) -> document.Prediction | None:
        return None if self.blind else self.predicted


class CheckedArticle(models.Model):
    """An article whose edge checks have been chosen, which happens once."""

    article = models.OneToOneField(Article, models.CASCADE, primary_key=True, related_name="checked")

    def __str__(self) -> str:
        return f"checked article {self.article_id}"


class EdgeCheck(models.Model):
    """One question about two events. Did the first cause the second, contain it, or is it the same?"""

    project = models.ForeignKey(Project, models.CASCADE, related_name="edge_checks", db_index=False)
    article = models.ForeignKey(Article, models.CASCADE, related_name="edge_checks")
    round = models.ForeignKey(Round, models.CASCADE, null=True, related_name="edge_checks")
    offsets = ArrayField(models.IntegerField())  # of the two events
    type = models.CharField(max_length=20)
    weight = models.FloatField(null=True)  # if it scores the extractor: the pairs that it stands for
    wanted = models.PositiveSmallIntegerField()  # people
    done = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["project", "done", "id"], name="edge_checks_in_order")]

    def __str__(self) -> str:
        return f"edge check in article {self.article_id}"


class CheckAnswer(models.Model):
    """An edge check given to a person. Their answer is also an edge in their annotation of the article."""

    edge_check = models.ForeignKey(EdgeCheck, models.CASCADE, related_name="answers", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="check_answers")
    answer = models.CharField(max_length=20, default="")  # none yet
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["edge_check", "user"], name="nobody_gets_a_check_twice")]

    def __str__(self) -> str:
        return f"edge check {self.edge_check_id} for {self.user}"


class Exposure(models.Model):
    """A person was shown another's answers on an article, or its scores. What they submit afterwards is not blind."""

    # An export adds a row for each article, and the database's own checks would take most of that time.
    article = models.ForeignKey(Article, models.CASCADE, related_name="exposures", db_index=False, db_constraint=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="exposures", db_index=False, db_constraint=False)
    scores = models.BooleanField()  # rather than answers alone

    class Meta:
        constraints = [models.UniqueConstraint(fields=["article", "user"], name="one_exposure_per_person")]

    def __str__(self) -> str:
        return f"user {self.user_id} saw article {self.article_id}"


class Annotation(models.Model):
    """One revision of one person's labels. Its content is never edited: a later revision retires it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="annotations", db_index=False)
    article = models.ForeignKey(Article, models.CASCADE, related_name="annotations")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="annotations")  # none if imported
    author = models.TextField()  # a member's pseudonym, or the name in an imported file
    revision = models.PositiveIntegerField(default=1)
    current = models.BooleanField(default=True)
    counts = models.BooleanField(default=True)  # false for practice, gold checks and a machine's answers
    content = models.JSONField()  # a `document.Annotation`
    sentence_offsets = ArrayField(models.IntegerField(), null=True)  # those that it was made on, if they have changed
    carried_over = models.BooleanField(default=False)  # to new sentences by a split or a merge, not by its author
    batch = models.BigIntegerField(null=True)  # the import that brought it
    overruled = models.JSONField(null=True)  # of a ruling made here: the answers that the reviewer saw, and that lost
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["article", "author"], condition=Q(current=True), name="one_current_annotation_per_author"
            )
        ]
        indexes = [
            models.Index(fields=["project", "id"], name="annotations_in_order"),
            models.Index(fields=["batch"], condition=Q(batch__isnull=False), name="annotations_by_import"),
        ]

    def __str__(self) -> str:
        return f"{self.author} on article {self.article_id}"

    def unpacked(self, codebook: Codebook) -> document.Annotation:
        return as_named_now(msgspec.convert(self.content, document.Annotation), codebook)


COUNTED = Q(current=True, counts=True)


class Outcome(models.Model):
    """What a labelled article's annotations come to, for filters and findings. It is worked out at every save."""

    article = models.OneToOneField(Article, models.CASCADE, primary_key=True, related_name="outcome")
    project = models.ForeignKey(Project, models.CASCADE, related_name="outcomes")
    people = models.PositiveIntegerField()
    disputes = models.PositiveIntegerField()  # that wait for a reviewer
    adjudicated = models.BooleanField()  # it has a ruling, and no dispute waits
    gold = models.BooleanField(default=False)
    only_checked = models.BooleanField(default=False)  # nobody has labelled it but by edge checks

    # These go by the codebook's essential variables.
    labelled = models.BooleanField(default=False)  # each has a resolved answer
    blind = models.BooleanField(default=False)  # each has blind votes
    imported = models.BooleanField(default=False)  # some of those came in a file

    class Meta:
        indexes = [
            models.Index(
                fields=["project", "article"], condition=Q(disputes__gt=0, adjudicated=False), name="to_adjudicate"
            ),
            models.Index(fields=["project"], condition=Q(gold=True), name="gold_articles"),
        ]

    def __str__(self) -> str:
        return f"outcome of article {self.article_id}"


class VariableOutcome(models.Model):
    """What an article's answers to one variable come to. Filters and findings read nothing else of them."""

    article = models.ForeignKey(Article, models.CASCADE, related_name="variable_outcomes", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="variable_outcomes", db_index=False)
    variable = models.TextField()
    judged = models.PositiveIntegerField()  # sentences with a resolved answer; for an article variable, 1 at most
    counts = models.JSONField()  # of those, how many have each option
    confusions = ArrayField(models.TextField())  # the pairs of options that two people chose in each other's place

    # The `MeanVotes` of the blind annotations or, where those have none, of all. Null if too little is answered.
    size = models.FloatField(null=True)
    votes = models.JSONField(null=True)
    own_voice_votes = models.JSONField(null=True)
    blind = models.BooleanField()
    imported = models.BooleanField()  # its blind answers came in a file

    class Meta:
        constraints = [models.UniqueConstraint(fields=["article", "variable"], name="one_outcome_per_variable")]
        indexes = [models.Index(fields=["project", "variable"], name="outcomes_by_variable")]

    def __str__(self) -> str:
        return f"{self.variable} of article {self.article_id}"


class Comment(models.Model):
    """A thread's first comment, or a reply to it. Only its author and reviewers see a thread."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="comments")
    article = models.ForeignKey(Article, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="comments")
    thread = models.ForeignKey("self", models.CASCADE, null=True, related_name="replies")
    offset = models.PositiveIntegerField(null=True)  # where its sentence starts
    text = models.TextField()
    flag = models.BooleanField(default=False)
    closed = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    active_at = models.DateTimeField(default=timezone.now)  # of a thread: when its latest message came
    read_by = models.ManyToManyField(User, related_name="threads_read")  # since then

    def __str__(self) -> str:
        return f"comment by {self.author}"
