from django import forms
from django.contrib import messages
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from slantlab_annotations.accounts.authentication import actor
from slantlab_annotations.accounts.credentials import issue_token


class TokenForm(forms.Form):
    name = forms.CharField(label="What is the token for?", max_length=100)


class ChangePassword(SuccessMessageMixin[PasswordChangeForm], PasswordChangeView):
    template_name = "accounts/password.html"
    success_url = reverse_lazy("account")
    success_message = "Your password has been changed."


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        form, secret = TokenForm(), issue_token(actor(request), form.cleaned_data["name"])
    context = {"form": form, "secret": secret, "tokens": actor(request).tokens.order_by("-id")}
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, token: int) -> HttpResponse:
    get_object_or_404(actor(request).tokens, pk=token).delete()
    messages.success(request, "The token no longer works.")
    return redirect("account")
