"""Types, and the rules for their values: conversion, collation and time."""
