"""The built-in texts that a participant sees, in each language. The translations are model-made."""

from dataclasses import dataclass

LANGUAGES = {
    "en": "English",
    "de": "German",
    "fr": "French",
    "es": "Spanish",
    "zh": "Chinese (simplified)",
    "ja": "Japanese",
}
_DECIMAL_COMMA = "de", "fr", "es"

# By the name under which a study rewords it: the text in the order of LANGUAGES.
TEXTS: dict[str, tuple[str, str, str, str, str, str]] = {
    "continue": (
        "Press the space bar to continue",
        "Weiter mit der Leertaste",
        "Appuyez sur la barre d’espace pour continuer",
        "Pulse la barra espaciadora para continuar",
        "按空格键继续",
        "スペースキーを押して次へ進んでください",
    ),
    "finish": (
        "Press the space bar to finish",
        "Beenden mit der Leertaste",
        "Appuyez sur la barre d’espace pour terminer",
        "Pulse la barra espaciadora para terminar",
        "按空格键结束",
        "スペースキーを押して終了してください",
    ),
    "ready": ("Ready?", "Bereit?", "On y va ?", "¿Empezamos?", "准备好了吗？", "準備はよろしいですか？"),
    "pause": (
        "One moment, please.",
        "Einen Moment, bitte.",
        "Un instant, s’il vous plaît.",
        "Un momento, por favor.",
        "请稍候。",
        "少々お待ちください。",
    ),
    "break": (
        "Take a short break.",
        "Machen Sie eine kurze Pause.",
        "Faites une courte pause.",
        "Haga una breve pausa.",
        "请稍作休息。",
        "少し休憩してください。",
    ),
    "validation": (
        "A dot will appear in several places. Look at its centre.",
        "Ein Punkt erscheint an mehreren Stellen. Schauen Sie auf seine Mitte.",
        "Un point va apparaître à plusieurs endroits. Regardez son centre.",
        "Aparecerá un punto en varios lugares. Mire su centro.",
        "屏幕上的不同位置会出现一个圆点，请注视它的中心。",
        "点がいくつかの場所に表示されます。点の中心を見てください。",
    ),
    "closing": (
        "That was the last one. Thank you for taking part.",
        "Das war die letzte Aufgabe. Vielen Dank für Ihre Teilnahme.",
        "C’est terminé. Merci de votre participation.",
        "Hemos terminado. Gracias por participar.",
        "实验到此结束，感谢您的参与。",
        "以上で終了です。ご協力ありがとうございました。",
    ),
    "thanks": ("Thank you.", "Vielen Dank.", "Merci.", "Gracias.", "谢谢。", "ありがとうございました。"),
    "choose": (
        "Click on your answer",
        "Klicken Sie auf Ihre Antwort",
        "Cliquez sur votre réponse",
        "Haga clic en su respuesta",
        "请点击您的答案",
        "回答をクリックしてください",
    ),
    "choose_or_press": (
        "Click on your answer, or press its number",
        "Klicken Sie auf Ihre Antwort oder drücken Sie ihre Ziffer",
        "Cliquez sur votre réponse ou tapez son numéro",
        "Haga clic en su respuesta o pulse su número",
        "请点击您的答案，或按对应的数字键",
        "回答をクリックするか、その番号のキーを押してください",
    ),
    "type": (
        "Type your answer, and press Enter",
        "Tippen Sie Ihre Antwort ein und drücken Sie die Eingabetaste",
        "Saisissez votre réponse, puis appuyez sur Entrée",
        "Escriba su respuesta y pulse Intro",
        "请输入您的答案，然后按回车键",
        "回答を入力して、Enterキーを押してください",
    ),
    "next": ("Next", "Weiter", "Suivant", "Siguiente", "下一步", "次へ"),
    "needs_answer": (
        "Please give an answer.",
        "Bitte geben Sie eine Antwort ein.",
        "Veuillez saisir une réponse.",
        "Escriba una respuesta, por favor.",
        "请输入答案。",
        "回答を入力してください。",
    ),
    "needs_number": (
        "Please type a number.",
        "Bitte geben Sie eine Zahl ein.",
        "Veuillez saisir un nombre.",
        "Escriba un número, por favor.",
        "请输入一个数字。",
        "数値を入力してください。",
    ),
    "agree": ("I agree", "Ich stimme zu", "J’accepte", "Acepto", "我同意", "同意します"),
    "decline": (
        "I do not agree",
        "Ich stimme nicht zu",
        "Je n’accepte pas",
        "No acepto",
        "我不同意",
        "同意しません",
    ),
    "decline_again": (
        "Click once more to stop. Your recording is then deleted.",
        "Klicken Sie zum Abbrechen noch einmal. Ihre Aufzeichnung wird dann gelöscht.",
        "Cliquez à nouveau pour arrêter. Votre enregistrement sera alors supprimé.",
        "Haga clic otra vez para terminar. Se borrará su grabación.",
        "再次点击即可退出，您的记录将被删除。",
        "中止するにはもう一度クリックしてください。記録は削除されます。",
    ),
    "declined": (
        "The study ends here. No recording of you is kept. Thank you for your time.",
        "Die Studie endet hier. Es wird keine Aufzeichnung von Ihnen aufbewahrt. Danke für Ihre Zeit.",
        "L’étude s’arrête ici. Aucun enregistrement de vous n’est conservé. Merci pour votre temps.",
        "El estudio termina aquí. No se conserva ninguna grabación suya. Gracias por su tiempo.",
        "实验到此结束，我们不会保留您的任何记录。感谢您抽出时间。",
        "実験はこれで終了です。記録は保存されません。お時間をいただきありがとうございました。",
    ),
    "way": (
        "Click along the roads from A to B. Backspace takes a click back.",
        "Klicken Sie entlang der Straßen von A nach B. Die Rücktaste nimmt einen Klick zurück.",
        "Cliquez le long des rues de A à B. La touche Retour arrière annule un clic.",
        "Haga clic a lo largo de las calles de A a B. La tecla Retroceso deshace un clic.",
        "请沿道路从 A 点击到 B。按退格键可撤销一次点击。",
        "AからBまで道路に沿ってクリックしてください。Backspaceキーで1つ戻ります。",
    ),
    "way_too_far": (
        "Click on a road closer to the end of your way.",
        "Klicken Sie auf eine Straße näher am Ende Ihres Weges.",
        "Cliquez sur une rue plus proche de la fin de votre trajet.",
        "Haga clic en una calle más cerca del final de su ruta.",
        "请点击离路线终点更近的道路。",
        "描いた経路の先端に近い道路をクリックしてください。",
    ),
    "catalog_input": (
        "Look through the catalog and see what it offers.",
        "Sehen Sie sich den Katalog an und schauen Sie, was er bietet.",
        "Parcourez le catalogue et regardez ce qu’il propose.",
        "Recorra el catálogo y vea lo que ofrece.",
        "请浏览目录，看看有哪些商品。",
        "カタログにどのような商品があるか、ひととおり見てください。",
    ),
    "catalog_decision": (
        "Choose one product as a gift, and click on it.",
        "Wählen Sie ein Produkt als Geschenk aus und klicken Sie darauf.",
        "Choisissez un produit à offrir et cliquez dessus.",
        "Elija un producto para regalar y haga clic en él.",
        "请选择一件商品作为礼物，并点击它。",
        "贈り物にする商品を1つ選び、クリックしてください。",
    ),
    "catalog_free": (
        "Now look at the catalog as you like.",
        "Sehen Sie sich den Katalog nun an, wie Sie möchten.",
        "Regardez maintenant le catalogue comme vous le souhaitez.",
        "Ahora mire el catálogo como quiera.",
        "现在请随意浏览目录。",
        "次は、カタログを自由に見てください。",
    ),
}


@dataclass(frozen=True)
class Wording:
    """One study's texts: its own where it has them, and else those of its language."""

    language: str = "en"
    own: tuple[tuple[str, str], ...] = ()

    def __getitem__(self, name: str) -> str:
        place = list(LANGUAGES).index(self.language) if self.language in LANGUAGES else 0
        return dict(self.own).get(name, TEXTS[name][place])

    @property
    def decimal_mark(self) -> str:
        return "," if self.language in _DECIMAL_COMMA else "."
