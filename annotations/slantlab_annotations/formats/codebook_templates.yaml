- name: Generic news frames
  about: Five ways of telling a story that occur on any topic, each as a question of its own.
  variables:
    - name: responsibility
      unit: article
      kind: one
      question: Does the story say who is to blame, or who should put things right?
      credit: &frames >-
        After the five frames of Semetko and Valkenburg (2000), Framing European politics. They ask several items for
        each frame, and these questions do not repeat those.
      options:
        - name: "yes"
          definition: A government, a group or a person is presented as the cause of the problem, or as able to solve it.
          examples: [Residents say the ministry let the dyke decay.]
        - {name: "no", definition: The problem is told as something that happened, with nobody answerable.}
    - name: conflict
      unit: article
      kind: one
      question: Is the story told as a clash between sides?
      credit: *frames
      options:
        - name: "yes"
          definition: People, parties or countries disagree, accuse each other, win or lose.
          examples: [The mayor and the unions traded accusations on Monday.]
        - {name: "no", definition: Any disagreement is only mentioned in passing.}
    - name: human interest
      unit: article
      kind: one
      question: Does the story give the issue a human face?
      credit: *frames
      options:
        - name: "yes"
          definition: It follows what happens to particular people, or dwells on their feelings and private lives.
          examples: [For one nurse the closure means three hours on a bus every day.]
        - {name: "no", definition: People appear only in their public roles.}
    - name: economic consequences
      unit: article
      kind: one
      question: Does the story dwell on money gained or lost?
      credit: *frames
      options:
        - name: "yes"
          definition: It says what something costs or earns, now or later, and for whom.
          examples: [Fares will rise by a tenth to pay for the new line.]
        - {name: "no", definition: Money is absent, or only a detail.}
    - name: morality
      unit: article
      kind: one
      question: Does the story speak of right and wrong?
      credit: *frames
      options:
        - name: "yes"
          definition: It appeals to a moral or religious rule, or says how people ought to behave, also through a quotation.
          examples: [Turning the boats away is a sin, said the bishop.]
        - {name: "no", definition: It weighs things only by whether they work or are lawful.}

- name: Sourcing
  about: Who gets to speak in each sentence, and whether they are named.
  variables:
    - name: sources
      unit: sentence
      kind: many
      question: Who is quoted or cited in this sentence?
      credit: &sourcing >-
        Studies of sourcing go back to Sigal (1973), Reporters and officials. These categories are Slantlab's own.
      options:
        - {name: official, definition: "A politician, or anyone who speaks for a government, a court or the police."}
        - {name: expert, definition: Someone cited for their knowledge and not as a party to the matter.}
        - {name: business, definition: A company or a trade body.}
        - {name: advocate, definition: "A union, a charity, a campaign or a protester."}
        - {name: citizen, definition: A private person who saw it or is affected by it.}
        - {name: other media, definition: Another news outlet or a journalist.}
    - name: named
      unit: sentence
      kind: one
      question: Can a reader tell who the source is?
      credit: *sourcing
      asked_if: {sources: [official, expert, business, advocate, citizen]}
      options:
        - {name: named, definition: "The person or body is named, here or earlier."}
        - {name: anonymous, definition: The name is withheld., examples: [A person close to the talks said so.]}

- name: Tone towards a target
  about: How well one actor comes out of an article, on five steps. Put your actor's name in the questions.
  variables:
    - name: target appears
      unit: article
      kind: one
      question: Does the article deal with the target?
      credit: &tone A five-step scale, as is usual in content analysis. The wording is Slantlab's own.
      options:
        - {name: "yes", definition: "The target acts, speaks or is spoken of in more than a passing mention."}
        - {name: "no"}
    - name: tone
      unit: article
      kind: scale
      question: How would the target feel about this article?
      credit: *tone
      asked_if: {target appears: "yes"}
      options:
        - {name: very negative, definition: "Blame, failure or scandal, with little or no reply."}
        - {name: negative, definition: More that harms than helps.}
        - {name: even, definition: "No judgment, or as much of each kind."}
        - {name: positive, definition: More that helps than harms.}
        - {name: very positive, definition: "Praise or success, with little or no objection."}

- name: BASIL's bias scheme
  about: For each biased sentence, the words that carry the bias, its direction and its target. It needs the built-in bias.
  variables:
    - name: bias type
      unit: span
      kind: one
      question: Which words carry the bias, and how?
      credit: &basil After Fan et al. (2019), In plain sight.
      asked_if: {bias: biased}
      options:
        - name: lexical
          definition: The wording does it. A plainer word would leave another impression.
          examples: [The senator caved.]
        - name: informational
          definition: What is brought in does it, such as speculation or a detail beside the point.
          examples: ["The judge, who once dined with the governor, ruled for the state."]
    - name: polarity
      unit: sentence
      kind: one
      question: Does the sentence help or harm its target?
      credit: *basil
      asked_if: {bias: biased}
      options: [negative, positive]
    - name: aim
      unit: sentence
      kind: one
      question: How does it reach the target?
      credit: *basil
      asked_if: {bias: biased}
      options:
        - {name: direct, definition: It is about the target.}
        - {name: indirect, definition: It is about an ally or an opponent of the target.}
    - name: target
      unit: sentence
      kind: text
      question: Whom or what is it for or against?
      credit: *basil
      asked_if: {bias: biased}
